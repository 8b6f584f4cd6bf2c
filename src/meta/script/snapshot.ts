const PAGE_BYTES = 64 * 1024;
const EMPTY_PAGE: Buffer = Buffer.alloc(PAGE_BYTES);

/**
 * Returns the function that puts every byte of `memory` back as it is now. Most of an engine's memory has never been
 * written to, and takes no room while that is so. Such pages are neither copied nor written.
 */
export function snapshotOf(memory: ArrayBuffer): () => void {
  const pages = Array.from({ length: memory.byteLength / PAGE_BYTES }, (_, number) => {
    const page = Buffer.from(memory, number * PAGE_BYTES, PAGE_BYTES);
    return { page, saved: page.equals(EMPTY_PAGE) ? EMPTY_PAGE : Buffer.from(page) };
  });
  return () => {
    for (const { page, saved } of pages) if (!page.equals(saved)) page.set(saved);
  };
}
