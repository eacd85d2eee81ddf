"use strict";
// Masks credentials that can be told by their shape, or by the words before them. The worker imports this
// file too, so it uses nothing of a page.

relayd.define("masking/credentials.js", ({ module }) => {
  const MASKED_VALUE = "[masked]";

  // The prefixes and lengths are those that gitleaks (github.com/gitleaks/gitleaks, MIT licence) records in
  // config/gitleaks.toml. Lengths are lower bounds here, since issuers lengthen their keys.
  /** @type {[prefixes: string, shortestRest: number][]} */
  const KEY_SHAPES = [
    ["[sr]k_(?:live|test|prod)_", 10], // Stripe
    ["gh[pousr]_|github_pat_", 30], // GitHub
    ["gl(?:pat|dt|rt|ft|ptt|cbt|oas|imt|soat|ffct|agent)-|GR1348941", 20], // GitLab
    ["xox[abeoprs]-|xapp-\\d-", 16], // Slack
    ["sk-", 32], // OpenAI, and others that took up its prefix
    ["AIza", 35], // Google
    ["npm_|pypi-AgE|rubygems_|CLOJARS_", 36], // package registries
    ["hf_|api_org_", 34], // Hugging Face
    ["shp(?:at|ca|pa|ss)_|shippo_(?:live|test)_|sq0atp-", 22], // Shopify, Shippo, Square
    ["SG\\.[\\w-]{22}\\.|xkeysib-", 40], // SendGrid, Brevo
    ["hv[sb]\\.|\\w{14}\\.atlasv1\\.|ops_eyJ|AGE-SECRET-KEY-1", 50], // Vault, Terraform, 1Password, age
    ["do[opr]_v1_|pscale_(?:tkn|oauth|pw)_|pul-|sha256~", 32], // DigitalOcean, PlanetScale, Pulumi, OpenShift
    ["glsa_|glc_|sntry[su]_|NRAK-|PMAK-|lin_api_|ATATT3", 27], // Grafana, Sentry, New Relic, Postman, Linear, Atlassian
    ["[\\w~.]{3}\\dQ~", 31], // Microsoft Entra
  ];
  const WHOLE_KEYS = [
    "(?:AKIA|ASIA|ABIA|ACCA)[A-Z\\d]{16}\\b", // AWS
    "(?:SK|dapi)[\\da-f]{32}\\b", // Twilio, Databricks
    "\\d{5,16}:A[\\w-]{34}(?![\\w-])", // Telegram
    "eyJ[\\w-]{8,}\\.eyJ[\\w-]{8,}\\.[\\w-]*", // JSON Web Tokens
  ];
  const KEY = new RegExp(
    `(^|[^\\w-]|%[\\dA-F]{2}|\\\\n)(${[
      ...KEY_SHAPES.map(([prefixes, rest]) => `(?:${prefixes})[\\w-]{${rest}}(?:[\\w+=~-]|\\.[\\w-])*`),
      ...WHOLE_KEYS,
    ].join("|")})`,
    "g",
  );
  const PRIVATE_KEY =
    /(-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----)(?:[\w\s+/=:,.\\]|-(?!----)){40,}/g;
  const WEBHOOK =
    /(hooks\.slack\.com\/\w+\/|\.webhook\.office\.com\/webhookb2\/|\/api\/webhooks\/\d+\/)[\w/@+-]{24,}/g;
  const LABELLED_VALUE =
    /(\bbearer |authorization\\?["']?\s{0,3}[:=,]\s{0,3}\\?["']?(?:[a-z]{3,12} )?|(?:token|secret|password|(?:api|access|secret|private)[ _-]?key)\\?["']?\s{0,3}[:=]\s{0,3}\\?["']?)([\w+/~-](?:[\w+/~=-]|\.[\w-]){11,})/gi;
  // Some frameworks put the user's id between the two.
  const ONE_TIME_PATH =
    /(\/(?:[a-z]{1,12}[_-]?)?(?:reset|recover|verif|confirm|activat|invit|magic|unlock|unsubscribe|token|passw|sign[_-]?in|log[_-]?in)[a-z]{0,12}(?:[_-][a-z]{1,12}){0,2}\/)([\w.~=%:+-]+\/?)([\w.~=%:+-]*)/gi;
  const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
  const SHORTEST_CREDENTIAL = 16;

  /**
   * Whether a machine made it up. Names, slugs and placeholders such as YOUR_API_KEY consist of words.
   * @param {string} text
   */
  function looksRandom(text) {
    if (UUID.test(text)) return true;
    return text.split(/[^a-z\d]+/i).some((run) => {
      if (run.length < 8) return false;
      const parts = run.match(/\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? [];
      const numbers = parts.filter((part) => /\d/.test(part)).length;
      if (numbers === parts.length) return false;
      return (
        numbers > 1 ||
        (parts.length > 3 && run.length < parts.length * 3.5) ||
        (numbers > 0 && run.length >= 16)
      );
    });
  }

  /** @param {string} key in one of the shapes, which a long name can have by chance */
  function isKey(key) {
    return looksRandom(key) || /^[sr]k_|^A[A-Z\d]{19}$|[a-zA-Z\d]{24}/.test(key);
  }

  /** @param {string} segment of a path */
  function maskSegment(segment) {
    const [, token = "", end = ""] = /^(.*[^./])([./]*)$/.exec(segment) ?? [];
    return token.length >= 10 && looksRandom(token) ? MASKED_VALUE + end : segment;
  }

  /** @param {string} text */
  function maskCredentials(text) {
    if (text.length < SHORTEST_CREDENTIAL || !/[\w+/=~.-]{12}|-----/.test(text)) return text;
    const masked = text
      .replace(PRIVATE_KEY, `$1${MASKED_VALUE}`)
      .replace(KEY, (whole, before, key) => (isKey(key) ? before + MASKED_VALUE : whole))
      .replace(LABELLED_VALUE, (whole, label, value) => (looksRandom(value) ? label + MASKED_VALUE : whole));
    if (!masked.includes("/")) return masked;
    return masked
      .replace(WEBHOOK, `$1${MASKED_VALUE}`)
      .replace(ONE_TIME_PATH, (whole, purpose, first, second) =>
        /^(commits?|blob|tree|raw)\/$/.test(first)
          ? whole
          : purpose + maskSegment(first) + maskSegment(second),
      );
  }

  module.exports = { looksRandom, maskCredentials, MASKED_VALUE };
});
