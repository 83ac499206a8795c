import threading

from teamlens.delivery.files import Files
from teamlens.pipeline import Course
from tests.support.review import reviewing, statuses, stored


def outbox(folder):
    return [path.read_text(encoding="utf-8").strip() for path in folder.glob("outbox/*/*.md")]


async def test_a_corrected_address_is_said_to_have_withdrawn_an_approval(small_course):
    with Course(small_course) as course:
        course.approve(course.run().drafted[0].id)
    async with reviewing(small_course) as user:
        roster = small_course / "roster.csv"
        roster.write_text(roster.read_text().replace("ada@", "ada.quill@"))
        await user.press("s", "enter")
        await user.sees("The message to Team 1 needs approval again")


async def test_the_preview_sends_nothing_until_it_is_confirmed(folder):
    async with reviewing(folder, (80, 24)) as user:
        await user.press("s")
        await user.sees("Nothing is approved yet")
        await user.press("enter", "a", "s", "enter")
        await user.sees("3 messages will go by files", "Ada Quill", "Bram Oyelaran", "Cleo Vance")
        await user.press("enter", "enter")
        await user.rests()
        assert not outbox(folder)
        await user.press("s", "y")
        await user.sees("3 messages sent by files")
        await user.press("s", "y", "escape", "f", "end", "enter")
        await user.sees("Sent: 1 of 1", "» sent")
        await user.press("e")
        await user.sees("its text cannot change")
    assert outbox(folder) == [stored(folder)["Wasp"].text] * 3


async def test_only_what_was_previewed_goes(folder):
    async with reviewing(folder) as user:
        await user.press("enter", "a", "a", "s", "enter")
        await user.sees("6 messages will go")
        with Course(folder) as other:
            other.approve(stored(folder)["Dove"].id)
            other.approve(other.store.feedback.edit(stored(folder)["Heron"], "Unseen.", "Omar").id)
        await user.press("s", "y")
        await user.sees("3 messages sent by files; 3 waiting")
    assert statuses(folder) == {"Wasp": "sent", "Heron": "approved", "Dove": "approved"}


async def test_a_route_that_is_not_set_up_is_refused_and_the_review_stays_open(folder):
    async with reviewing(folder) as user:
        await user.press("enter", "a", "s", "end", "enter")
        await user.rests()
        await user.sees("worksheet", "Team message · Heron")
    assert statuses(folder)["Wasp"] == "approved"


async def test_a_message_of_unknown_outcome_is_approved_again_only_after_a_warning(folder):
    with Course(folder) as crashed:
        [item] = crashed.approve(stored(folder)["Wasp"].id)
        crashed.store.deliveries.begin(item, "Ada Quill", "s0@example.edu", "email", "Omar")
    async with reviewing(folder) as user:
        await user.sees("1 unknown")
        await user.press("enter", "a")
        await user.sees("The last attempt may have arrived")
        await user.press("enter")
        assert statuses(folder)["Wasp"] == "unknown"
        await user.press("a", "y")
        await user.until(lambda: statuses(folder)["Wasp"] == "approved")


async def test_a_send_shows_its_progress_and_escape_stops_it_between_messages(folder, monkeypatch):
    turns, reached, deliver = threading.Semaphore(2), [], Files.deliver

    def held_up(route, parcel):
        reached.append(parcel)
        turns.acquire(timeout=120)
        return deliver(route, parcel)

    monkeypatch.setattr(Files, "deliver", held_up)
    async with reviewing(folder) as user:
        await user.press("enter", "a", "a", "s", "enter")
        await user.sees("6 messages will go")
        await user.press("s", "y")
        await user.sees("Sending: 2 of 6")
        await user.press("escape")
        turns.release(4)
        await user.sees("Stopped after 3 of 6")
    assert len(reached) == len(outbox(folder)) == 3
    assert statuses(folder) == {"Wasp": "approved", "Heron": "sent", "Dove": "draft"}
