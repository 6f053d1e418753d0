import type { Page } from "playwright-core";
import type { Account } from "./accounts.ts";

/** Fills in a PDS's own sign-in page, which `page` is on or going to, and answers its consent page. */
export async function answerSignIn(
  page: Page,
  { password }: Pick<Account, "password">,
  answer: "allow" | "deny" = "allow",
): Promise<void> {
  const secret = page.locator("input[type=password]");
  const consent = page.getByRole("button", { name: answer === "allow" ? "Authorize" : "Deny" });
  // A PDS that remembers the browser goes straight to consent.
  await secret.or(consent).first().waitFor();
  if (await secret.isVisible()) {
    await secret.fill(password);
    await secret.press("Enter");
  }
  await consent.click();
}
