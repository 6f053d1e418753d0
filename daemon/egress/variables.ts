import { ENDPOINT_PORT, ENDPOINT_URL } from "../../core/sidecar/calls.ts";
import { FORGE_DIRECTORY, JAVA_STORE } from "../../core/sidecar/supervision.ts";

const LOCAL = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];

/** What points the usual tools in a sandbox at the daemon. `direct` are hosts to leave out. */
export function proxyVariables(direct: string[] = []): Record<string, string> {
  const noProxy = [...new Set([...LOCAL, ...direct])].join(",");
  // JAVA_TOOL_OPTIONS would reach every JVM, but each would then say so on stderr.
  const java = ["http", "https"]
    .map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${ENDPOINT_PORT}`)
    .join(" ");
  return {
    HTTP_PROXY: ENDPOINT_URL,
    HTTPS_PROXY: ENDPOINT_URL,
    NO_PROXY: noProxy,
    http_proxy: ENDPOINT_URL,
    https_proxy: ENDPOINT_URL,
    no_proxy: noProxy,
    NODE_USE_ENV_PROXY: "1",
    YARN_HTTP_PROXY: ENDPOINT_URL,
    YARN_HTTPS_PROXY: ENDPOINT_URL,
    GRADLE_OPTS: java,
    MAVEN_OPTS: `${java} -Daether.connector.http.useSystemProperties=true`,
  };
}

/** A command's variables outrank the sandbox's, but its Java options follow the sandbox's own. */
export function withCommandVariables(
  sandbox: Record<string, string>,
  command: Record<string, string>,
): Record<string, string> {
  const variables = { ...sandbox, ...command };
  for (const name of ["GRADLE_OPTS", "MAVEN_OPTS"]) {
    // What a setup exports may have them already.
    if (sandbox[name] && !variables[name].includes(sandbox[name])) {
      variables[name] = `${sandbox[name]} ${command[name]}`;
    }
  }
  return variables;
}

/** Adds what makes Maven and Gradle trust the authorities that a sandbox is given. */
export function withJavaTrust(variables: Record<string, string>): Record<string, string> {
  const store = `-Djavax.net.ssl.trustStore=${FORGE_DIRECTORY}/${JAVA_STORE}`;
  const { GRADLE_OPTS = "", MAVEN_OPTS = "" } = variables;
  return {
    ...variables,
    GRADLE_OPTS: `${store} ${GRADLE_OPTS}`,
    MAVEN_OPTS: `${store} ${MAVEN_OPTS}`,
  };
}
