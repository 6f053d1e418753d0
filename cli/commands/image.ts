import { type Command, Option } from "@commander-js/extra-typings";
import { examples } from "../../core/command/options.ts";
import { printRef, printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { findEntry } from "../../core/names.ts";
import { formatRef } from "../../core/records/uri.ts";
import { about, limitOption, readCommand, spaceCommand, upTo } from "../options.ts";
import { openScope } from "../scope.ts";
import { AUTHOR, byline, CREATED, heading, ID, text } from "../show/layout.ts";

export function define(image: Command): void {
  spaceCommand(image, "create", "Add a PNG, JPEG, GIF or WebP picture to the space")
    .addOption(new Option("--file <file>", "the picture, up to 5 MiB").conflicts("blob"))
    .option("--blob <ref>", "a blob that is already stored, as `radial private blob add` prints it")
    .requiredOption("--alt <text>", "what it shows, for those who cannot see it")
    .addHelpText(
      "after",
      examples("radial image create --file mockup.png --alt 'The new settings page'"),
    )
    .action(async (options) =>
      printRef(await (await import("../operations/images.ts")).fileImage(options))
    );

  readCommand(image, "list", "List the space's pictures")
    .addOption(limitOption())
    .addHelpText("after", examples("radial image list"))
    .action(async (options) => {
      const { index } = await openScope(options);
      await printTable(upTo(options.limit, () => index.images()), [
        ID,
        { header: "type", value: ({ blob }) => blob.mimeType },
        { header: "bytes", value: ({ blob }) => blob.size },
        AUTHOR,
        CREATED,
        text("alt", ({ alt }) => alt),
      ], "No images yet.");
    });

  about("image", readCommand(image, "show", "Show a picture's details, or save it"))
    .option("--out <file>", "save the picture to this new file")
    .addHelpText("after", examples('radial image show "$IMAGE" --out mockup.png'))
    .action(async (name, options) => {
      const scope = await openScope(options, name);
      const { index } = scope;
      const image = findEntry(
        index,
        "image",
        name,
        (uri) => index.images().find((image) => image.uri === uri),
      );
      if (options.out !== undefined) {
        await (await import("../operations/images.ts")).saveImage(scope, image, options.out);
      }
      const { id, alt, blob } = image;
      printResult(image, () =>
        heading(alt || "Image", {
          id,
          type: blob.mimeType,
          bytes: blob.size,
          blob: blob.ref.$link,
          author: byline(image),
          ref: formatRef(image),
        }));
    });
}
