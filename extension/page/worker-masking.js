// Gives the worker the rules by which pages mask text, so that the two cannot disagree. This file is a
// module of the worker.

import "./namespace.js";
import "./masking/addresses.js";
import "./masking/copies.js";
import "./masking/credentials.js";

export const { isCredentialName, learnSecretParameters, maskAddresses, maskCredentialsAndLinks } =
  /** @type {typeof import("./masking/addresses.js")} */ (relayd.require("masking/addresses.js"));

export const { CopyMasker, isCommonWord } = /** @type {typeof import("./masking/copies.js")} */ (
  relayd.require("masking/copies.js")
);
