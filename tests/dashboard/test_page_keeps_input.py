"""Nothing that the user did is lost, or done twice."""

from playwright.sync_api import expect

from bandit_abm.dashboard.tab import Start, Tab

LOG = b"page,bought\nA,1\nA,0\nB,1\nB,1\n"


def slowly_click(page, button):
    """The reply to an edit comes while the mouse's button is down."""
    button.hover()
    page.mouse.down()
    page.wait_for_timeout(300)
    page.mouse.up()


def test_a_click_that_also_ends_an_edit_counts(page):
    page.field("seed").fill("5")
    page.button("Play").click()
    page.reach(4)
    page.enter("horizon", "2")
    expect(page.button("Play")).to_be_visible()
    assert page.step() == 0

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.field("seed").fill("6")
    page.button("Copy the command").click()
    expect(page.button("Copied")).to_be_visible()
    assert "--seed 6 " in page.evaluate("navigator.clipboard.readText()")

    page.press("Step")
    page.press("Step")
    page.field("horizon").fill("")
    page.press("Step")
    assert page.step() == 1

    page.enter("epsilon", "much")
    page.field("epsilon").fill("0.2")
    slowly_click(page, page.get_by_role("button", name="Remove the group").nth(1))
    expect(page.locator(".dock .legend li")).to_have_text(["epsilon_greedy(epsilon=0.2)", "thompson"])


def test_a_double_click_counts_once_and_cancel_keeps_the_results(page):
    page.button("Remove the group").dblclick(delay=150)
    page.settle()
    expect(page.locator(".dock .legend li")).to_have_text(["ucb(c=2)", "thompson"])

    page.ask(5, 20, "thompson")
    page.run()
    before = page.locator(".ranking").inner_text()
    page.ask(1000, 1_000_000)
    page.button("Run").dblclick(delay=150)
    page.settle()
    expect(page.locator("progress")).to_be_visible()
    page.press("Cancel")
    expect(page.get_by_role("status")).to_contain_text("cancelled")
    assert page.locator(".ranking").inner_text() == before


def test_a_repeated_request_reaches_no_other_group():
    tab = Tab(Start())
    tab.remove_group(1)
    tab.remove_group(1)
    tab.edit("members1", "count", "3")
    assert tab.watch.live.spans == {"epsilon_greedy(epsilon=0.1)": range(10), "thompson": range(10, 20)}


def test_an_upload_outlives_a_look_at_other_arms_and_presets_and_the_later_file_wins(page):
    page.pick("Arms", "table")
    page.field("Arms file").evaluate(
        """(input, log) => {
        for (const name of ["first.csv", "second.csv"]) {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([log], name));
            input.parentElement.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }
    }""",
        LOG.decode(),
    )
    expect(page.locator(".summary")).to_contain_text("Read second.csv")
    page.pick("reward", "bought")
    for label, away, back in [("Arms", "ArrowUp", "ArrowDown"), ("Preset", "ArrowDown", "ArrowUp")]:
        page.field(label).press(away)
        expect(page.locator(".summary")).to_have_count(0)
        page.field(label).press(back)
        expect(page.locator(".command code")).to_contain_text("table(path='second.csv', reward='bought')")


def test_an_upload_goes_to_the_set_up_in_which_it_began_and_says_so():
    tab = Tab(Start())
    tab.pick("arms", "table")
    tab.upload("arms", "log.csv", len(LOG), 0, LOG[:9])
    tab.preset("Three slot machines")
    assert "It is in the preset “Your own”" in tab.upload("arms", "log.csv", len(LOG), 9, LOG[9:])["notice"]
    assert tab.preset("Your own")["scene"]["arms"] == ["A", "B"]


def test_a_table_and_a_network_may_arrive_at_the_same_time():
    tab, edges = Tab(Start({"population": "3*ucb"})), b"ann,bo\nbo,cy\n"
    tab.pick("arms", "table")
    tab.pick("network", "edges")
    tab.edit("network", "directed", "True")
    tab.upload("arms", "log.csv", len(LOG), 0, LOG[:9])
    tab.upload("network", "edges.csv", len(edges), 0, edges)
    scene = tab.upload("arms", "log.csv", len(LOG), 9, LOG[9:])["scene"]
    assert (scene["arms"], scene["network"]["about"]) == (["A", "B"], "3 nodes, 2 directed edges.")


def test_an_edit_to_a_preset_leaves_earlier_set_ups_as_they_were(page):
    page.pick("Arms", "table")
    page.upload("Arms", "log.csv", LOG)
    page.pick("Preset", "The 10-armed testbed")
    page.enter("seed", "7")
    expect(page.field("Preset")).to_have_value("Your own 2")
    page.pick("Preset", "Your own")
    expect(page.locator(".summary")).to_contain_text("Read log.csv")
    page.pick("Preset", "Your own 2")
    expect(page.field("seed")).to_have_value("7")
