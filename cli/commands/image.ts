import { type Command, Option } from "@commander-js/extra-typings";
import { printResult } from "../../core/command/output.ts";
import { formatRef } from "../../core/records/uri.ts";
import { about, limitOption, readCommand, spaceCommand } from "../options.ts";
import { list, perform, write } from "../perform.ts";
import { AUTHOR, byline, CREATED, heading, ID, text } from "../show/layout.ts";

export function define(image: Command): void {
  spaceCommand(image, "create", "Add a PNG, JPEG, GIF or WebP picture to the space")
    .addOption(new Option("--file <file>", "the picture, up to 5 MiB").conflicts("blob"))
    .option("--blob <ref>", "a blob that is already stored, as `radial private blob add` prints it")
    .requiredOption("--alt <text>", "what it shows, for those who cannot see it")
    .examples("radial image create --file mockup.png --alt 'The new settings page'")
    .action(async (options) => {
      const picture = await (await import("../images.ts")).namedPicture(options);
      await write("createImage", { ...options, picture });
    });

  readCommand(image, "list", "List the space's pictures and attached files")
    .addOption(limitOption())
    .examples("radial image list")
    .action((options) =>
      list("listImages", options, () => [
        ID,
        { header: "type", value: ({ blob }) => blob.mimeType },
        { header: "bytes", value: ({ blob }) => blob.size },
        AUTHOR,
        CREATED,
        text("alt", ({ alt }) => alt),
      ], "No images yet.")
    );

  about(
    "image",
    readCommand(image, "show", "Show a picture's or attached file's details, or save it"),
  )
    .option("--out <file>", "save it to this new file")
    .examples('radial image show "$IMAGE" --out mockup.png')
    .action(async (name, options) => {
      const { output: image, ...scope } = await perform("showImage", { ...options, image: name });
      if (options.out !== undefined) {
        await (await import("../images.ts")).saveImage(scope, image, options.out);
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
