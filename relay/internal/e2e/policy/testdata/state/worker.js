// Tells the server of every page that passes through.
addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate") return;
  event.respondWith(fetch(`/seen${new URL(event.request.url).pathname}`).then(() => fetch(event.request)));
});
