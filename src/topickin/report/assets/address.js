// The address holds the whole view, as parameters after the "#": "#topic=7&relevance=0.2".

export const parameters = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function address(values) {
  return `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value != null))}`;
}

/** Go to another view, as a link does. */
export function visit(href) {
  location.hash = href;
}

/** Keep a setting of this view in the address. Back skips it, and leads to the view before. */
export function remember(changes) {
  history.replaceState(history.state, "", address({ ...parameters(), ...changes }));
}

/** Change a setting of this view, and draw the view again where it stands. */
export function adjust(changes) {
  remember(changes);
  redraw();
}

export const redraw = () => dispatchEvent(new Event("redraw"));
