from playwright.sync_api import expect

from tests.web.gestures import click, press, sees


def test_the_printed_link_signs_in_once_and_leaves_no_secret_in_reach(stranger, demo):
    stranger.goto(demo.printed_link)
    sees(stranger, "Drop or paste a capture")
    assert "link_" not in stranger.url
    assert stranger.evaluate("document.cookie") == ""
    stranger.reload()
    click(stranger, "Sign out")
    sees(stranger, "Or paste a key")

    stranger.goto(demo.printed_link)
    sees(stranger, "This link has been used")


def test_a_key_signs_in_with_its_role_until_it_is_revoked(stranger, demo):
    key = demo.post("/v1/keys", name="visitor", role="read")
    stranger.goto("/#/samples")
    for typed, answer in (("wrong", "This key is unknown"), (key["key"], "Synthetic slide")):
        stranger.get_by_label("Key").fill(typed)
        press(stranger, "Enter")
        sees(stranger, answer)

    stranger.get_by_role("link", name="Synthetic slide").click()
    total = stranger.locator(".total strong")
    expect(stranger.locator(".plate")).to_be_visible()
    press(stranger, "Enter")
    sees(stranger, "This needs a key with the role 'write'")
    expect(stranger.get_by_role("button", name="Confirmed")).to_have_text("Confirmed0")
    expect(total).to_have_text("0")

    demo.api.delete(f"/v1/keys/{key['id']}")
    stranger.goto("/#/library")
    sees(stranger, "The session has ended")


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    body, dark = page.locator("body"), "rgb(23, 27, 29)"
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    click(page, "Light / dark")
    page.reload()
    sees(page, "Drop or paste a capture")
    expect(body).not_to_have_css("background-color", dark)
