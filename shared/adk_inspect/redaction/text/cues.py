"""The small words that rules look for: grammar, titles, greetings, places and kinds of street."""

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text.languages import english_list

GRAMMAR = english_list("grammar")
PLACES = english_list("places")
DETERMINERS = word_set("a an the my your our his her their its any each every another no some")
NAME_PARTICLES = word_set(
    "al ap bin binti da de del della den der di dos du el ibn la le ni van von"
)
TITLES = word_set("mr mrs ms mx miss dr prof herr frau mme mlle monsieur madame senor senora sra")
GREETINGS = word_set("""
    hi hello hey dear hiya morning afternoon evening thanks thank_you thx cheers regards sincerely
    best wishes bye goodbye welcome welcome_back sorry hola bonjour hallo ciao gracias merci danke
    faithfully truly warmly cordialement saludos grussen ok okay alright
""")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
STREETS = word_set("""
    street st road rd avenue ave boulevard blvd lane ln crescent terrace parkway pkwy highway hwy
    mews marg nagar salai
""")
# Also everyday words: "a 5 minute drive", "2 ways".
VAGUE_STREETS = word_set("""
    drive dr court ct place pl way close square sq circle cir trail park gardens grove row walk
    hill plaza loop alley quay wharf parade rise view green ridge heights crossing pike path point
    cove run broadway esplanade circuit turnpike vale meadows manor colony cross complex
""")
LEADING_STREETS = word_set("""
    rue avenue av boulevard bd chemin allee impasse quai place via viale corso piazza vicolo calle
    avenida avda carrera paseo plaza camino carrer rua travessa praca largo alameda estrada ul ulica
    aleja strada jalan jl ulitsa plac rotonda piazzale ronda glorieta pasaje calzada privada rodovia
""")
TRAILING_STREETS = word_set("strasse str weg platz gasse allee ut utca u ter gate vei sokak cad")
UNITS = word_set("apt apartment suite ste flat unit floor fl building bldg block room box piso")
STREET_WORDS = STREETS | VAGUE_STREETS | LEADING_STREETS | TRAILING_STREETS | UNITS
_SHORT = "street st road rd avenue ave boulevard blvd lane ln drive dr court ct place pl suite ste"
ABBREVIATIONS = dict(zip(_SHORT.split()[::2], _SHORT.split()[1::2], strict=True), apartment="apt")
