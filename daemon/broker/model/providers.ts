export interface Provider {
  /** The variable that holds its key. */
  variable: string;
  url: string;
  /** The variable by which its own tools are pointed at another address. */
  urlVariable?: string;
}

/** By the names that pi gives them. With several keys set and no model named, the first is used. */
export const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    variable: "ANTHROPIC_API_KEY",
    url: "https://api.anthropic.com",
    urlVariable: "ANTHROPIC_BASE_URL",
  },
  openai: {
    variable: "OPENAI_API_KEY",
    url: "https://api.openai.com/v1",
    urlVariable: "OPENAI_BASE_URL",
  },
  google: { variable: "GEMINI_API_KEY", url: "https://generativelanguage.googleapis.com/v1beta" },
  openrouter: { variable: "OPENROUTER_API_KEY", url: "https://openrouter.ai/api/v1" },
  baseten: { variable: "BASETEN_API_KEY", url: "https://inference.baseten.co/v1" },
  cerebras: { variable: "CEREBRAS_API_KEY", url: "https://api.cerebras.ai/v1" },
  deepseek: { variable: "DEEPSEEK_API_KEY", url: "https://api.deepseek.com" },
  fireworks: { variable: "FIREWORKS_API_KEY", url: "https://api.fireworks.ai/inference/v1" },
  groq: { variable: "GROQ_API_KEY", url: "https://api.groq.com/openai/v1" },
  "kimi-coding": { variable: "KIMI_API_KEY", url: "https://api.kimi.com/coding/v1" },
  meta: { variable: "META_API_KEY", url: "https://api.meta.ai/v1" },
  minimax: { variable: "MINIMAX_API_KEY", url: "https://api.minimax.io/anthropic" },
  mistral: { variable: "MISTRAL_API_KEY", url: "https://api.mistral.ai" },
  moonshotai: { variable: "MOONSHOT_API_KEY", url: "https://api.moonshot.ai/v1" },
  nvidia: { variable: "NVIDIA_API_KEY", url: "https://integrate.api.nvidia.com/v1" },
  together: { variable: "TOGETHER_API_KEY", url: "https://api.together.ai/v1" },
  "vercel-ai-gateway": { variable: "AI_GATEWAY_API_KEY", url: "https://ai-gateway.vercel.sh" },
  xai: { variable: "XAI_API_KEY", url: "https://api.x.ai/v1" },
  xiaomi: { variable: "XIAOMI_API_KEY", url: "https://api.xiaomimimo.com/v1" },
  zai: { variable: "ZAI_API_KEY", url: "https://api.z.ai/api/coding/paas/v4" },
  huggingface: { variable: "HF_TOKEN", url: "https://router.huggingface.co/v1" },
};

/** The APIs for files, batches, stored responses, keys and billing are out of a turn's reach. */
const INFERENCE_PATHS = [
  /^\/v1\/messages(\/count_tokens)?$/,
  /^(\/v1)?\/(responses(\/compact)?|alpha\/search|chat\/completions)$/,
  /^(\/v1beta)?\/models\/\w[\w.-]*:(streamGenerateContent|generateContent|countTokens)$/,
];
const KEPT_QUERIES = ["beta=true", "alt=sse"];

/** Where a call goes, or nothing unless `target`, a path and query, asks for inference. */
export function inferenceUrl(base: string, target: string): string | undefined {
  const [path, query] = target.split("?", 2);
  if (!INFERENCE_PATHS.some((pattern) => pattern.test(path))) return undefined;
  // Some clients add the version, which the base URL may already end in.
  const [version = ""] = /^\/v1(beta)?(?=\/)/.exec(path) ?? [];
  const root = base.replace(new RegExp(`(${version})?/*$`), "");
  return root + path + (KEPT_QUERIES.includes(query) ? `?${query}` : "");
}
