// The model broker alone, so that it shares no thread and no heap with what measures it.
// Its arguments are the provider's URL and the turn's token. It prints its own URL.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import process from "node:process";
import { ModelBroker } from "../../daemon/broker/model/broker.ts";
import { keyCredential } from "../../daemon/broker/model/credential.ts";
import { Spend } from "../../daemon/broker/model/spend.ts";

const [provider, token] = process.argv.slice(2);
const spend = new Spend({});
const broker = new ModelBroker({
  site: { token, signal: new AbortController().signal },
  credential: keyCredential(provider, "made-up-key"),
  spend,
  budget: { tokens: Infinity, costMicroUsd: Infinity },
  stop: ({ message }) => console.error(message),
});
const server = createServer((request, response) => {
  if (broker.route(request, response)) return;
  response.end(JSON.stringify({ rss: process.memoryUsage.rss(), ...spend.usage() }));
}).listen(0, "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
