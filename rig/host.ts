import { randomInt } from "node:crypto";
import { Child, output, run } from "./child.ts";
import { createNamespace, inNetworkOf } from "./namespace.ts";
import { program } from "./programs.ts";

const SUBNET_ATTEMPTS = 20;

export interface TestHost extends AsyncDisposable {
  /** Its address, which the rig, its containers and other test hosts can reach. */
  address: string;
  /** The rig's address, as the host sees it. */
  gateway: string;
  /** `command`, made to run on this host. */
  command(command: string[]): string[];
  /** Starts an HTTP server there, and returns its URL. It answers `hello from ADDRESS`. */
  serve(): Promise<string>;
  /** Makes the rig's loopback URLs, such as a PDS's, work on this host too. */
  forward(...urls: string[]): Promise<void>;
  /** Drops all traffic to and from the host, silently, until `heal`. */
  partition(): Promise<void>;
  heal(): Promise<void>;
  close(): Promise<void>;
}

/** Another machine: a network namespace of its own, joined to the caller's by a veth pair. */
export async function startTestHost(): Promise<TestHost> {
  const ip = await program("ip");
  const stack = new AsyncDisposableStack();
  const { pid } = stack.use(await createNamespace(ip));
  const command = (words: string[]): string[] => inNetworkOf(pid, words);
  const here = (...lines: string[]) => output([ip, "-batch", "-"], { input: lines.join("\n") });
  const there = (...lines: string[]) =>
    output(command([ip, "-batch", "-"]), { input: lines.join("\n") });

  const { link, gateway, address } = await createLink(ip, pid);
  stack.defer(async () => void await run([ip, "link", "delete", link]));
  await here(`address add ${gateway}/30 dev ${link}`, `link set ${link} up`);
  await there(
    `address add ${address}/30 dev eth0`,
    "link set eth0 up",
    `route add default via ${gateway}`,
  );

  const start = async (place: (words: string[]) => string[], script: string): Promise<string> => {
    const child = stack.use(new Child(place([Deno.execPath(), "eval", "--no-config", script])));
    return (await child.waitFor(/^port ([\d,]+)$/m))[1];
  };
  const relay = (listen: string, host: string, routes: [from: string, to: string][]): string => `
    import { once } from "node:events";
    import net from "node:net";
    import { pipeline } from "node:stream";
    const ports = [];
    for (const [from, to] of ${JSON.stringify(routes)}) {
      const server = net.createServer((client) =>
        pipeline(client, net.connect(Number(to), "${host}"), client, () => {}));
      await once(server.listen(Number(from), "${listen}"), "listening");
      ports.push(server.address().port);
    }
    console.log("port " + ports);`;
  const mac = JSON.parse(await output([ip, "-json", "link", "show", link]))[0].address;
  const close = (): Promise<void> => stack.disposeAsync();

  return {
    address,
    gateway,
    command,
    async serve() {
      const options = `{ port: 0, onListen: ({ port }) => console.log("port " + port) }`;
      const script = `Deno.serve(${options}, () => new Response("hello from ${address}"))`;
      return `http://${address}:${await start(command, script)}`;
    },
    async forward(...urls) {
      const ports = urls.map((url) => new URL(url).port);
      const inbound = relay(gateway, "127.0.0.1", ports.map((port) => ["0", port]));
      const hops = (await start((words) => words, inbound)).split(",");
      await start(command, relay("127.0.0.1", gateway, ports.map((port, i) => [port, hops[i]])));
    },
    // Frames sent to a hardware address that nobody has vanish, while links and routes stay up.
    async partition() {
      await here(`neigh replace ${address} dev ${link} lladdr 02:00:00:00:00:01 nud permanent`);
      await there(`neigh replace ${gateway} dev eth0 lladdr 02:00:00:00:00:01 nud permanent`);
    },
    async heal() {
      await there(`neigh replace ${gateway} dev eth0 lladdr ${mac} nud permanent`);
      await here(`neigh flush dev ${link} nud permanent`);
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** The link is named for its subnet, so the kernel refuses a subnet that another test holds. */
async function createLink(
  ip: string,
  pid: number,
): Promise<{ link: string; gateway: string; address: string }> {
  for (let attempt = 1;; attempt++) {
    const subnet = randomInt(256);
    const link = `radial${subnet}`;
    const peer = ["peer", "name", "eth0", "netns", String(pid)];
    const { code, stderr } = await run([ip, "link", "add", link, "type", "veth", ...peer]);
    if (code === 0) return { link, gateway: `10.213.${subnet}.1`, address: `10.213.${subnet}.2` };
    if (attempt === SUBNET_ATTEMPTS) throw new Error(`could not make a test host: ${stderr}`);
  }
}
