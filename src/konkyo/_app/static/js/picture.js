// Pictures from the API. An <img> cannot send the token, so each is fetched when it comes near the screen.

import { request } from "./api.js";
import { h } from "./dom.js";
import { t } from "./language.js";

/** @type {WeakMap<Element, () => unknown>} */
const loaders = new WeakMap();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
      watcher.unobserve(target);
      loaders.get(target)?.();
    }
  },
  { rootMargin: "800px" },
);

/**
 * @param {string} path Under /v1.
 * @param {Properties<HTMLImageElement>} properties
 */
export function picture(path, properties = {}) {
  const image = h("img", { alt: "", draggable: false, ...properties });
  loaders.set(image, async () => {
    try {
      image.src = URL.createObjectURL(await (await request("GET", path)).blob());
      // Chromium refuses decode() where many whole pages are shown at once.
      await new Promise((onload, onerror) => Object.assign(image, { onload, onerror }));
    } catch {
      image.alt = t("The picture could not be loaded.");
      image.classList.add("unloaded");
    }
    URL.revokeObjectURL(image.src);
  });
  watcher.observe(image);
  return image;
}
