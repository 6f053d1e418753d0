import { PROVIDERS } from "../../broker/model/providers.ts";
import { conversationAt, type Launch, type Program } from "../program.ts";
import type { AcpAgent } from "../settings.ts";

/** What all agents that speak the Agent Client Protocol have in common. */
export const ACP: Pick<Program, "efforts" | "alwaysBrokered" | "converse"> = {
  efforts: [],
  alwaysBrokered: true,
  async converse(send, options, report) {
    const { AcpDialogue } = await import("./dialogue.ts");
    return new AcpDialogue(send, options, report);
  },
};

/** An agent that a profile describes. */
export function acp({ command, provider, env, conversation }: AcpAgent): Program {
  const { variable, urlVariable } = provider ? PROVIDERS[provider] : {};
  return {
    ...ACP,
    credentials: () => variable ? [{ variable, provider }] : [],
    launch({ site, model = "", url }): Launch {
      const values: Record<string, string> = { MODEL: model, MODEL_URL: url ?? "" };
      values.MODEL_KEY = site.token;
      const expand = (text: string): string =>
        text.replace(/\$\{(MODEL(?:_URL|_KEY)?)\}/g, (_, name) => values[name]);
      return {
        argv: command.map(expand),
        env: {
          ...(url && urlVariable && { [urlVariable]: url }),
          ...Object.fromEntries(Object.entries(env).map(([name, value]) => [name, expand(value)])),
        },
        files: conversation ? [conversationAt(conversation.replace("~", site.home))] : [],
      };
    },
  };
}
