"""What a person does, as the page's tests need it."""

import base64

from playwright.sync_api import expect

_HAND_OVER = """(target, [kind, name, encoded]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0))], name));
    target.dispatchEvent(kind === "drop"
        ? new DragEvent(kind, {dataTransfer: transfer, bubbles: true})
        : new ClipboardEvent(kind, {clipboardData: transfer, bubbles: true}));
}"""
_ON_SCREEN = """(canvas, [x, y]) => {
    const point = new DOMPoint(x, y).matrixTransform(canvas.getScreenCTM());
    return [point.x, point.y];
}"""


def hand_over(page, kind, name, data):
    """`kind` is drop or paste."""
    page.locator(".view").evaluate(_HAND_OVER, [kind, name, base64.b64encode(data).decode()])


def drop_folder(page, folder):
    """As from the desktop: the browser itself reads the folder."""
    session = page.context.new_cdp_session(page)
    dragged = {"x": 680, "y": 300, "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1}}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, **dragged})


def on_screen(page, point):
    """Where a pixel of the capture is shown."""
    return page.locator(".viewer svg").evaluate(_ON_SCREEN, [float(value) for value in point])


def drag(page, points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point)
    page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def click(page, name):
    """The button of the open dialog, if there is one."""
    in_reach = page.locator("dialog[open], body:not(:has(dialog[open]))")
    in_reach.get_by_role("button", name=name).first.click()


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
