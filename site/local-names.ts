/** One label, or an ending that only a home or office network resolves. */
const LOCAL_NAME =
  /^[^.]*$|\.(localhost|localdomain|local|internal|intranet|private|corp|home|lan|arpa)$/;

export function isLocalName(host: string): boolean {
  return LOCAL_NAME.test(host.toLowerCase().replace(/\.+$/, ""));
}
