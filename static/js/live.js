// While work is unfinished, keeps the #live part of the page current. Without scripts, a reload does the same.
const EVERY_MS = 4000;
const MOST_UPDATES = 150;

async function update(left) {
  const live = document.getElementById("live");
  if (!left || !live?.hasAttribute("data-unfinished")) return;
  if (!document.hidden && !live.contains(document.activeElement)) {
    const response = await fetch(location.href).catch(() => null);
    if (response?.ok) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      live.replaceWith(page.getElementById("live") ?? live);
    }
  }
  setTimeout(update, EVERY_MS, left - 1);
}

setTimeout(update, EVERY_MS, MOST_UPDATES);
