// Gives the worker the rules by which pages mask addresses, so that the two cannot disagree. This file is a
// module of the worker.

import "./namespace.js";
import "./masking/addresses.js";

export const { isCredentialName, learnSecretParameters, maskAddresses, maskValues } =
  /** @type {typeof import("./masking/addresses.js")} */ (relayd.require("masking/addresses.js"));
