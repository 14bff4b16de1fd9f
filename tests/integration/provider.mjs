// A real OpenID provider, with its own forms, which take any name and password.
// As the standard asks, and as Okta does, it gives the email claims at userinfo and not in the ID token.
import Provider from "oidc-provider";

const [issuer, port, callback] = process.argv.slice(2);
const provider = new Provider(issuer, {
  clients: [
    {
      client_id: "second-marker",
      client_secret: "for the tests",
      redirect_uris: [callback],
      post_logout_redirect_uris: [callback],
    },
  ],
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: "head@example.org", email_verified: sub === "head" }),
  }),
});
provider.proxy = true;
provider.use(async (context, next) => {
  await next();
  // Its forms name a font on the internet.
  if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/g, "");
});
provider.listen(Number(port), "127.0.0.1");
