// The app's own files. They are the same for everyone and hold no data, so they need no token.
import { Buffer } from "node:buffer";
import { Hono } from "hono";

export interface WebBundle {
  script: string;
  style: string;
  icon: string;
  files: Record<string, { type: string; base64: string }>;
}

export function pageRoutes({ script, style, icon, files }: WebBundle): Hono {
  const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Radial</title>
<link rel="icon" href="/assets/${icon}">
<link rel="stylesheet" href="/assets/${style}">
<script type="module" src="/assets/${script}"></script>
</head>
<body></body>
</html>
`;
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
