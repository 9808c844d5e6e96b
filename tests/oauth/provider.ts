// A real OpenID Connect provider. Whatever is typed as the login is the account's email.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { Provider } from "oidc-provider";
import { serveSite } from "../support/site.ts";

const CLIENT_ID = "tapwright";
/** Holds characters that HTTP Basic must have form-encoded. */
const CLIENT_SECRET = "a secret: 100%+/=";

export interface IdentityProvider extends Disposable {
  /** For `tapwright serve`. */
  flags: string[];
  /** Registers Tapwright, once its address is known. */
  register(redirectUri: string): Promise<void>;
}

/** Providers differ in whether the ID token holds the email, or the userinfo endpoint alone. */
export async function serveProvider(
  emailIsInIdToken: boolean,
  unverified: string,
): Promise<IdentityProvider> {
  const site = await serveSite((_, response, request) => handle(request, response));
  // By another name than Tapwright's, so that the way back is cross-site, as cookies see it.
  const issuer = `http://localhost:${site.url.port}`;
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const provider: Provider = new Provider(issuer, {
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    claims: { email: ["email", "email_verified"] },
    conformIdTokenClaims: !emailIsInIdToken,
    features: {
      registration: { enabled: true, idFactory: () => CLIENT_ID, secretFactory: () => CLIENT_SECRET },
    },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, email) => ({
      accountId: email,
      claims: () => ({ sub: email, email, email_verified: email !== unverified }),
    }),
  });
  const handle = provider.callback();
  return {
    flags: ["--oidc-issuer", issuer, "--oidc-client-id", CLIENT_ID, "--oidc-client-secret", CLIENT_SECRET],
    async register(redirectUri) {
      const headers = { "content-type": "application/json" };
      const body = JSON.stringify({ redirect_uris: [redirectUri] });
      const response = await fetch(site.at("/reg"), { method: "POST", headers, body });
      if (!response.ok) throw new Error(await response.text());
    },
    [Symbol.dispose]: site[Symbol.dispose],
  };
}
