// Waiting, and dropping work that has been overtaken.

export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal?.throwIfAborted();
}

/** Wrap `work(signal, …)` so that each call aborts the one before it. */
export function latestOnly(outer, work) {
  let current = new AbortController();
  return (...rest) => {
    current.abort();
    current = new AbortController();
    return work(AbortSignal.any([outer, current.signal]), ...rest);
  };
}

/** Wrap `work` so that a call is ignored while another is under way, as when a key is pressed twice. */
export function oneAtATime(work) {
  let busy = false;
  return async (...rest) => {
    if (busy) return;
    busy = true;
    try {
      await work(...rest);
    } finally {
      busy = false;
    }
  };
}

/** Ask before the tab is closed, for as long as `work` takes. */
export async function guardingTheTab(work) {
  const hold = (event) => event.preventDefault();
  addEventListener("beforeunload", hold);
  try {
    return await work();
  } finally {
    removeEventListener("beforeunload", hold);
  }
}
