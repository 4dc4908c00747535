"""The UI's main paths in Firefox. This is not among the default tests, which use Chromium.

It needs `firefox` and `geckodriver` on the PATH and `pip install selenium`. Run: pytest tests/web/firefox.py
"""

import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait
from support.browser import serving
from support.talk import log, talk
from support.user import ORIGINAL_PATH

RULE = "Never push to the release branch."
TYPED = "Why does the zeppelin in __init__.py fail?\n# 2*3*4"


class Window:
    """Finds things by their words, and waits for them."""

    def __init__(self, driver):
        self.driver = driver

    def until(self, condition):
        waiting = WebDriverWait(self.driver, 60, 0.1, ignored_exceptions=[WebDriverException])
        return waiting.until(lambda _: condition())

    def one(self, selector):
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector))

    def shows(self, text, selector="main"):
        self.until(lambda: text in self.driver.find_element(By.CSS_SELECTOR, selector).text)

    def press(self, name):
        path = f"//*[self::a or self::button or self::summary][normalize-space() = '{name}']"
        self.until(lambda: self.driver.find_element(By.XPATH, path).click() is None)

    def has_in_view(self, selector):
        script = "const { top } = arguments[0].getBoundingClientRect(); return top >= 0 && top < innerHeight"
        self.until(lambda: self.driver.execute_script(script, self.one(selector)))


@pytest.fixture
def window(user, store, shop):
    filler = [turn for n in range(30) for turn in (f"Step {n} " + "blah " * 200, ("reply", "Done."))]
    reply = ("reply", "Nothing much.\n\n" * 400 + "The zeppelin lacks helium.")
    talk(
        store, user, shop, "s1", f"That went badly. {RULE}", *filler, TYPED, reply, ("run", "make dirigible")
    )
    programs = {name: shutil.which(name, path=ORIGINAL_PATH) for name in ("firefox", "geckodriver")}
    assert all(programs.values()), programs
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = programs["firefox"]
    service = webdriver.FirefoxService(programs["geckodriver"], env=user.env | {"PATH": ORIGINAL_PATH})
    with serving(user.env) as link, webdriver.Firefox(options, service) as driver:
        driver.get(link)
        yield Window(driver)


def test_searching_and_reading(window, user, shop):
    window.shows("Up to date", "#freshness")
    window.press("Search")
    window.one("[name=q]").send_keys("zeppelin helium", Keys.ENTER)
    window.one("a.excerpt:last-of-type").click()
    window.shows("lacks helium", ":target")
    window.has_in_view(":target mark")
    window.shows(TYPED, ".conversation")
    window.press("Copy")
    window.shows("Copied")

    window.driver.back()
    window.one("[name=q]").send_keys(" glaze")
    Select(window.one("[name=agent]")).select_by_visible_text("Codex")
    window.shows("Nothing found")
    window.driver.back()
    window.shows("lacks helium")
    assert [window.one(f"[name={name}]").get_property("value") for name in ("q", "agent")] == [
        "zeppelin helium",
        "",
    ]

    log(user, shop, "s2", "Calibrate the pyrometer")
    window.press("Sessions")
    window.until(lambda: window.driver.refresh() or "pyrometer" in window.one("main").text)
    log(user, shop, "s3", "Order more kiln shelves")
    window.press("Show what is new")
    window.shows("kiln shelves")
    window.one(".rows > li:last-child .title").click()
    window.one(".recap .quotation").click()
    window.has_in_view(":target")
    window.driver.back()
    window.has_in_view(".recap")


def test_entries_suggestions_and_the_project(window, user):
    window.press("Entries")
    window.press("New entry")
    window.one("[name=text]").send_keys("Keep __init__.py *empty*")
    window.press("Save entry")
    window.shows("Keep __init__.py *empty*", "h1")
    window.driver.back()
    window.one("[name=text]")
    window.driver.forward()
    window.shows("Keep __init__.py *empty*", "h1")

    window.press("Suggestions")
    window.press("Review all")
    window.shows(RULE)
    window.one("body").send_keys("a")
    window.press("Save")
    window.shows("Nothing is waiting")
    assert {each["text"] for each in user.json("entries", "--global")["entries"]} == {
        RULE,
        "Keep __init__.py *empty*",
    }

    window.press("Try a prompt")
    window.one("textarea").send_keys("should I push to the release branch?")
    window.shows(RULE, "#answer")
    window.one("#answer a[href^='/entries/']").click()
    window.shows(RULE, "h1")
    window.driver.back()
    window.shows(RULE, "#answer")

    window.press("Sessions")
    window.press("shop")
    window.shows("shop", "h1")
    window.shows(RULE)
    window.one("[aria-label='Sign out']").click()
    window.until(lambda: not window.driver.find_elements(By.CSS_SELECTOR, ".sidebar"))
