// A task that is queued from an animation frame runs once that frame has been painted.
const afterPaint = (done) =>
  requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = () => done(performance.now());
    channel.port2.postMessage(null);
  });

let askedAt = null;
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
  askedAt ??= performance.now();
  send.call(this, data);
};

window.watchRerun = () => {
  askedAt = null;
  const app = document.querySelector("[data-test-script-state]");
  window.rerun = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (app.dataset.testScriptState !== "notRunning") return;
      observer.disconnect();
      afterPaint((now) => resolve(now - askedAt));
    });
    observer.observe(app, { attributeFilter: ["data-test-script-state"] });
  });
};

// The event's own time is when the key went down, so a wait for a busy page is counted.
window.watchCard = () => {
  const response = () => document.querySelector(".sm-deck .sm-response");
  window.nextCard = new Promise((resolve) => {
    window.onNextKey = ({ timeStamp }) => {
      const before = response();
      const observer = new MutationObserver(() => {
        if (!response() || response() === before) return;
        observer.disconnect();
        afterPaint((now) => resolve(now - timeStamp));
      });
      observer.observe(document.body, { childList: true, subtree: true });
    };
  });
};
addEventListener("keydown", (event) => window.onNextKey?.(event), true);

window.paints = [];
let movedAt = 0;
addEventListener("pointermove", (event) => (movedAt = event.timeStamp), true);
addEventListener("input", () => {
  const since = movedAt;
  if (since) afterPaint((now) => window.paints.push(now - since));
}, true);
