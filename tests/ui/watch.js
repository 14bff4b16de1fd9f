// Lets a test wait until the server has answered and the page has been drawn, however busy the machine is.
{
  let asked = -Infinity;
  let calmSince = null;
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) {
    asked = performance.now();
    this.addEventListener("message", () => (asked = -Infinity), { once: true });
    send.call(this, data);
  };
  window.hasSettled = (since) => {
    const now = performance.now();
    const idle = document.querySelector('[data-test-script-state="notRunning"]');
    const outbox = window.secondMarkerOutbox;
    const isSaving = outbox?.isAwaiting || document.querySelector('.sm-deck[data-ready="false"]');
    const busy = !idle || now - asked < 5000 || isSaving || document.querySelector('[data-stale="true"]');
    calmSince = busy ? null : Math.max(calmSince ?? now, since);
    // A page that polls may never be calm for long.
    return !busy && now - calmSince > 350 || (idle && !isSaving && now - since > 8000);
  };
}
