"""What a conversation's own messages teach: answers to questions, and values said in context."""

import copy

import pytest

from adk_inspect.redaction.text import KnownValues, Masker, mask_secrets


def hearing(*messages, languages=("en",)):
    """The agent speaks first, and the two take turns."""
    known = KnownValues(languages=languages)
    for number, text in enumerate(messages):
        asked = messages[number - 1] if number % 2 else None
        known.hear(text, by_customer=bool(number % 2), asked=asked)
    return known


@pytest.mark.parametrize(
    ("asked", "typed", "masked"),
    [
        ("And your PIN, please?", "5820", "[SECRET]"),
        ("And your PIN, please?", "hmm, 5820 or 8520", "hmm, [SECRET] or [SECRET]"),
        ("Your PIN, please?\nThanks for waiting.", "5820", "[SECRET]"),
        ("And the gate code?", "1984", "[SECRET]"),
        ("What's the password?", "blue-horse-42", "[SECRET]"),
        ("What's the password?", "hang on let me find it", "hang on let me find it"),
        (
            "Come si chiama?",
            "Sono Giulia Ferrante e vorrei un rimborso",
            "Sono [NAME] e vorrei un rimborso",
        ),
        (
            "Назовите ваш адрес.",
            "Садовая 14. Верните мне деньги.",
            "[ADDRESS]. Верните мне деньги.",
        ),
        ("PIN:", "fifty eight twenty", "[SECRET]"),
        ("Enter the three digits on the back.", "it's 417", "it's [SECRET]"),
        ("What was your first school?", "Hollybank", "[SECRET]"),
        ("Your mother's maiden name?", "it was marsh", "it was [SECRET]"),
        ("What is your favourite colour?", "Blue, I think", "[SECRET], I think"),
        ("What's the password?", "purple monkey", "[SECRET]"),
        ("When were you born?", "3/4/05", "[DOB]"),
        ("Your date of birth, please.", "March 3rd", "[DOB]"),
        ("Who am I speaking to?", "thenmozhi", "[NAME]"),
        ("Could I take your name?", "sure, mark brown", "sure, [NAME]"),
        ("Your name and PIN?", "anna star 4521", "[NAME] [SECRET]"),
        ("Please send:\n1. your name\n2. your birth date", "Kit Day, 1 May 2003", "[NAME], [DOB]"),
        ("What is your zip code?", "it is 60621 now", "it is [ADDRESS] now"),
        ("What's the code?", "got it its 48 29 13", "got it its [SECRET]"),
        ("Pls key in the 4 digit number you chose", "1187", "[SECRET]"),
        ("I need digits 2 and 5 of your passcode.", "7 and 3", "[SECRET]"),
        ("And the last 4 digits of the card?", "4417", "****"),
        ("The last four of your social?", "sure its 0937", "sure its [GOV_ID]"),
        ("When you are ready, enter your password.", "sunflower", "[SECRET]"),
        ("Where did you meet your spouse?", "paris", "[SECRET]"),
        ("What was your first school?", "i went to green lane", "i went to [SECRET]"),
        ("And your surname?", "long", "[NAME]"),
        ("¿Cuál es su contraseña?", "es girasol", "es [SECRET]"),
        ("请输入您的密码。", "我的密码是向日葵", "我的密码是[SECRET]"),
        ("비밀번호가 무엇인가요?", "해바라기", "[SECRET]"),
        ("Назовите ваш пароль.", "солнышко", "[SECRET]"),
        ("Какой у вас адрес?", "улица мира, дом 14, квартира 5", "[ADDRESS]"),
        ("Wat is uw geboortedatum?", "14 maart 1985", "[DOB]"),
        ("생년월일이 어떻게 되세요?", "1985년 3월 14일", "[DOB]일"),
        ("Which seat, nine or ten?", "Aisle Nine", "Aisle Nine"),
        ("您的密码已重置。", "好的", "好的"),
    ],
)
def test_an_answer_is_hidden_by_its_question(asked, typed, masked):
    assert Masker().knowing(hearing(asked, typed)).mask(typed) == masked


@pytest.mark.parametrize(
    ("asked", "typed"),
    [
        ("And your PIN, please?", "I forgot it, and I tried 3 times"),
        ("Your mother's maiden name?", "Sorry, I don't remember."),
        ("Your mother's maiden name?", "why do you need that?"),
        ("May I have your name?", "I want to check my balance"),
        ("Your PIN has been changed. Anything else?", "send 250 to savings"),
        ("What is the name of the product?", "Garden Hose"),
        ("When should it arrive?", "3/4/27"),
        ("We will never ask for your PIN. What can I do for you?", "send 250 to savings"),
        ("What do you see when you enter your password?", "account locked"),
        ("When did you last change your password?", "last tuesday"),
    ],
)
def test_what_is_no_such_answer_stays(asked, typed):
    assert Masker().knowing(hearing(asked, typed)).mask(typed) == typed


@pytest.mark.parametrize(
    "between", [("5820", "That does not match. Please try again."), ("hang on", "Take your time.")]
)
def test_a_later_reply_answers_the_first_question(between):
    known = hearing("Your PIN?", *between, "7731")
    assert Masker().knowing(known).mask("7731") == "[SECRET]"


def test_a_secret_answer_stays_hidden_in_raw_text_and_a_name_does_not():
    known = hearing("Your name?", "thenmozhi", "Your PIN?", "five eight two zero")
    assert mask_secrets("thenmozhi typed 5820", known) == "thenmozhi typed [SECRET]"


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("Thanks, Mrs Lantern.", "lantern"),
        ("Your temporary password is sunflower.", "sunflower"),
        ("I found order number 5521 for you.", "5521"),
        ("We have you as born on 9 January 2005.", "2005-01-09"),
        ("It goes to 14 Chestnut Street.", "chestnut"),
        ("Your username is bluefalcon.", "bluefalcon"),
    ],
)
@pytest.mark.parametrize("before", [(), ("Hello.",)], ids=["agent", "customer"])
def test_what_is_masked_in_context_is_masked_everywhere(said, value, before):
    elsewhere = f"we were talking about {value} a while ago"
    assert value in Masker().mask(elsewhere)
    assert value not in Masker().knowing(hearing(*before, said)).mask(elsewhere)


def test_a_copy_learns_apart():
    known = hearing("Your PIN?", "5820")
    other = copy.deepcopy(known)
    other.hear("7731", by_customer=True, asked="Your new PIN?")
    assert mask_secrets("5820, 7731", other) == "[SECRET], [SECRET]"
    assert mask_secrets("5820, 7731", known) == "[SECRET], 7731"


@pytest.mark.parametrize(("typed", "masked"), [("sunshine", "[SECRET]"), ("received", "received")])
def test_a_secret_may_come_after_a_remark(typed, masked):
    known = hearing("What is your password?", "hang on", "No problem.", typed)
    assert Masker().knowing(known).mask(typed) == masked


@pytest.mark.parametrize(
    ("typed", "masked"),
    [
        ("мой пароль ромашка, пин-код 4821", "мой пароль [SECRET], пин-код [SECRET]"),
        ("мой пароль не работает", "мой пароль не работает"),
        ("我的密码是4821", "我的密码是[SECRET]"),
        ("Dzień dobry, moje hasło to wiosna", "Dzień dobry, moje hasło to [SECRET]"),
        ("Мне на ул. Садовая, д. 14, кв. 37 и быстро", "Мне на [ADDRESS] и быстро"),
        ("моя дата рождения 5 марта 1987 года", "моя дата рождения [DOB] года"),
        ("send it to 12 park lane", "send it to [ADDRESS]"),
        ("address: #W2378156", "address: #W****8156"),
        ("Give it to Mei Ling Tan.", "Give it to [NAME]."),
        ("Send it to JOHN LITTLE.", "Send it to [NAME]."),
        ("Grace is my sister. Bill is too high.", "[NAME] is my sister. Bill is too high."),
    ],
)
def test_a_label_or_a_neighbour_gives_a_value_away_with_no_question(typed, masked):
    assert Masker().mask(typed) == masked
