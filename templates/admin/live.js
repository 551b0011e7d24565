// Keeps the parts of a page that are marked data-live up to date. The pages work without it.
const EVERY_MS = 5000;

async function update() {
  const url = new URL(location.href);
  url.searchParams.delete("page"); // a question about a page would be put to the site again
  const reply = await fetch(url);
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  document.title = fresh.title;
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    const inUse = part.contains(document.activeElement) || part.querySelector("details[open]");
    if (next && !inUse && !next.isEqualNode(part)) part.replaceWith(next);
  }
}

async function repeat() {
  if (!document.hidden && document.querySelector("[data-live]")) {
    document.getElementById("offline").hidden = await update().then(
      () => true,
      () => false,
    );
  }
  setTimeout(repeat, EVERY_MS);
}

setTimeout(repeat, EVERY_MS);
