/** No harness is in the turn image. Each is installed from here when a profile first uses it. */
export interface HarnessSource {
  command: string;
  /** `NAME@VERSION`. Without it the image must have the command. */
  npm?: string;
  /** It is compiled, and so runs without Node. */
  native?: boolean;
}

export const HARNESS_SOURCES: Record<string, HarnessSource> = {
  claude: { command: "claude", npm: "@anthropic-ai/claude-code@2.1.358", native: true },
  codex: { command: "codex", npm: "@openai/codex@0.177.4" },
  pi: { command: "pi", npm: "@earendil-works/pi-coding-agent@1.11.0" },
  opencode: { command: "opencode", npm: "opencode-ai@1.19.5", native: true },
  gemini: { command: "gemini", npm: "@google/gemini-cli@0.72.0" },
};
