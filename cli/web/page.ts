// The app's own files. They are the same for everyone and hold no data, so they need no token.
import { Buffer } from "node:buffer";
import { Hono } from "hono";

export interface WebBundle {
  script: string;
  style: string;
  icon: string;
  files: Record<string, { type: string; base64: string }>;
}

export const POLICY: Record<string, string> = {
  "default-src": "'none'",
  "script-src": "'self'",
  "style-src": "'self'",
  "font-src": "'self'",
  "img-src": "'self' blob:",
  "connect-src": "'self'",
  "base-uri": "'none'",
  "form-action": "'none'",
  "frame-ancestors": "'none'",
  "worker-src": "'none'",
  "require-trusted-types-for": "'script'",
  "trusted-types": "'none'",
};

export function policyText(policy: Record<string, string>): string {
  return Object.entries(policy).map((directive) => directive.join(" ")).join("; ");
}

/** `folder` is where the files are, and `head` what comes before them. */
export function pageOf(
  folder: string,
  { script, style, icon }: Omit<WebBundle, "files">,
  head = "",
): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Radial</title>
${head}<link rel="icon" href="${folder}${icon}">
<link rel="stylesheet" href="${folder}${style}">
<script type="module" src="${folder}${script}"></script>
</head>
<body></body>
</html>
`;
}

export function pageRoutes({ files, ...entries }: WebBundle): Hono {
  const page = pageOf("/assets/", entries);
  return new Hono()
    .get("/assets/:name", (c) => {
      const name = c.req.param("name");
      if (!Object.hasOwn(files, name)) return c.notFound();
      return c.body(Buffer.from(files[name].base64, "base64"), 200, {
        "content-type": files[name].type,
        "cache-control": "max-age=31536000, immutable",
      });
    })
    .get("*", (c) => c.html(page));
}
