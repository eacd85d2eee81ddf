// The service worker. Chrome stops it at will, so each module restores its own state here.

import "./tabs/dialogs.js";
import "./tabs/popups.js";
import { onChange, onPolicyChange } from "./changes.js";
import { cancelCall, cancelCalls, enforceHolds, runCall } from "./dispatch.js";
import { restoreHeaders } from "./limits/extra-headers.js";
import { watchForPerson } from "./limits/steering.js";
import { restoreStrays } from "./limits/strays.js";
import { startWire } from "./limits/wire.js";
import { applyGrants, restoreGrants } from "./link/grants.js";
import { sendNotice, startLink } from "./link/link.js";
import { restoreNotices, sendUnsentNotices } from "./link/notices.js";
import { restorePairing } from "./link/pairing.js";
import { endStreams } from "./link/streams.js";
import { operate } from "./live/input.js";
import { setWatched, startLiveView } from "./live/view.js";
import { listenToPerson, showNotifications } from "./person/attention.js";
import { showBadge } from "./person/badge.js";
import { restoreConsent } from "./person/consent.js";
import { restoreControl, sendRevocations } from "./person/control.js";
import { servePopup } from "./person/popup-requests.js";
import { personListText, restorePersonList, storePopupToken } from "./person/settings.js";
import { endOrphanedTakeOvers } from "./person/take-over.js";
import { restoreRefCounters } from "./reading/refs.js";
import { heldTabs, release, releaseOrphanedTabs, restoreTabs } from "./tabs/tabs.js";

// A listener is what makes Chrome start the worker for these events.
chrome.runtime.onStartup.addListener(() => {});
chrome.runtime.onInstalled.addListener(() => {});
chrome.alarms.onAlarm.addListener(() => {});

const reportPersonList = () => sendNotice({ kind: "allowlist", allowlist: personListText() });

/** @param {import("./link/grants.js").Grants} grants */
function adoptGrants(grants) {
  applyGrants(grants);
  releaseOrphanedTabs();
}

async function start() {
  // Page scripts run in the page's process, which must not see the pairing secret.
  await chrome.storage.local.setAccessLevel({ accessLevel: "TRUSTED_CONTEXTS" });
  await Promise.all([
    restorePairing(),
    restoreGrants(),
    restoreRefCounters(),
    restoreConsent(),
    restoreControl(),
    restoreHeaders(),
    restoreNotices(),
    restorePersonList(reportPersonList),
  ]);
  await restoreTabs();
  await restoreStrays();
  startWire();
  onPolicyChange(enforceHolds);
  for (const follow of [showBadge, showNotifications, endOrphanedTakeOvers]) onChange(follow);
  for (const tab of heldTabs()) {
    if (tab.shared) watchForPerson(tab);
  }
  startLiveView();
  startLink({
    opened() {
      reportPersonList();
      sendUnsentNotices();
      sendRevocations();
    },
    closed() {
      cancelCalls();
      endStreams();
      setWatched(false);
    },
    unpaired() {
      adoptGrants({ port: 0, allow: [], sessions: [] });
      // A tab that waits for the next agent has no session to end with.
      heldTabs().forEach(release);
      storePopupToken({ session_id: "", token: "" });
    },
    message({ type, id, body }, send) {
      if (type === "state") adoptGrants(body);
      else if (type === "token") storePopupToken(body);
      else if (type === "view") setWatched(body.watching);
      else if (type === "view_operation") operate(body);
      else if (type === "cancel") cancelCall(id);
      else if (type === "call") runCall(id, body).then((outcome) => send({ type: "outcome", id, outcome }));
    },
  });
}

const started = start();
servePopup(started);
listenToPerson(started);
