import { ForgeApi } from "../../../core/forge/api.ts";
import { type GitHubLogin, isGitHubCloud } from "./login.ts";

export class GitHubApi extends ForgeApi {
  constructor(login: GitHubLogin, root: string | undefined) {
    const { host } = login;
    const usual = isGitHubCloud(host) ? `https://api.${host}` : `https://${host}/api/v3`;
    super(login, root ?? usual, "application/vnd.github+json");
  }
}
