// Like a password manager, this shows a frame of its own once a field has the focus.
addEventListener("focusin", ({ target }) => {
  if (!target.matches(".login") || document.querySelector("iframe")) return;
  const frame = document.createElement("iframe");
  frame.src = chrome.runtime.getURL("menu.html");
  frame.onload = () => document.body.append("Menu shown");
  document.body.append(frame);
});
