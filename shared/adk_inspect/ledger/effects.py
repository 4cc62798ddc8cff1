"""What a tool does to the world, guessed from its name where the operator has not said."""

from functools import lru_cache
from itertools import pairwise
from typing import Literal

from adk_inspect.ledger.english import name_words, stem

CODE_EXECUTION = "code_execution"  # stands for a tool's name where the model ran code itself
Effect = Literal["write", "read", "handoff", "unknown"]

# After the English of each list come Spanish, Portuguese, French, German, Italian and Dutch.
_READS = """
    get fetch read load list find search lookup look query retrieve check verify validate view show
    describe inspect browse count calculate calc compute estimate quote preview simulate compare
    think reason summarize summarise translate classify analyze analyse explain recommend
    suggest track is has can ask download parse convert format identify authenticate diagnose
    obtener buscar consultar listar leer ver verificar calcular comprobar mostrar obter pesquisar
    obtenir chercher rechercher lire lister consulter verifier calculer afficher
    hole holen suche suchen lese lesen pruefe pruefen prufe prufen abrufen abfragen zeige anzeigen
    berechne berechnen cerca cercare leggi ottieni verifica calcola mostra zoek zoeken haal ophalen
"""
_WRITES = """
    create add insert put post patch set update edit modify change amend adjust correct replace
    rename move switch swap upgrade downgrade reset save store write upsert upload delete remove
    drop erase clear purge cancel void revoke terminate close end stop rebook reserve reschedule
    place buy purchase sell renew extend subscribe unsubscribe enroll enrol register signup submit
    send resend notify publish reply forward invite issue reissue reimburse pay withdraw waive apply
    redeem process execute make initiate start raise lower increase decrease approve reject confirm
    accept decline deny assign unassign grant activate deactivate reactivate enable disable toggle
    block unblock freeze unfreeze lock unlock suspend unsuspend pause resume restore restart reboot
    reopen resolve mark merge link unlink attach archive provision deploy topup recharge refuel
    reorder setup
    crear agregar anadir actualizar modificar cambiar cancelar anular eliminar borrar enviar
    reservar reembolsar pagar guardar registrar bloquear activar agendar devolver transferir emitir
    criar adicionar atualizar alterar excluir remover salvar ativar estornar
    creer ajouter modifier changer mettre annuler supprimer envoyer reserver rembourser payer
    enregistrer bloquer activer resilier
    erstelle erstellen anlegen hinzufuegen aendere aendern andern aktualisiere aktualisieren
    storniere stornieren loesche loeschen loschen sende senden buche buchen erstatte erstatten
    bezahlen speichern sperre sperren kuendigen kundigen bestellen ueberweisen
    crea aggiungi aggiorna modifica annulla cancella elimina invia prenota rimborsa paga salva
    maak aanmaken toevoegen wijzig wijzigen annuleer annuleren verwijder verwijderen verstuur boek
"""
# These also name things, as in `order_status`, so they count only where no other word decides.
_WRITES_OR_THINGS = """
    book order refund return exchange transfer charge credit deposit schedule request report file
    open log record email text message dispute refill ship top sign
"""
_LOOKED_UP = """
    status info information details detail history balance policy policies availability available
    eligibility summary faq kb docs knowledge weather forecast price prices rates hours options
"""
_PEOPLE = "human humans person operator representative rep supervisor manager staff specialist live"
_PASSES_ON = "transfer route connect forward call contact request ask talk speak pass hand to"
_HANDS_OFF = "handoff handover escalate escalation escalar escalader eskalieren humano humain"

_VERBS: dict[str, Effect] = {
    **dict.fromkeys(_READS.split(), "read"),
    **dict.fromkeys(_WRITES.split(), "write"),
}


CHANGES = frozenset(map(stem, f"{_WRITES} {_WRITES_OR_THINGS}".split()))


def verb_in(words: list[str]) -> str:
    """The word of a tool's name that says what it does."""
    verbs = [w for w in words if w in _VERBS] or [
        w for w in words if w in _WRITES_OR_THINGS.split()
    ]
    return [*verbs, *words, ""][0]


@lru_cache(maxsize=1024)
def guess_effect(tool: str) -> Effect:
    """`handoff` is to a person."""
    if tool in ("transfer_to_agent", "exit_loop", "set_model_response", "finish_task"):
        return "read"
    if tool.startswith("adk_request_") or tool == CODE_EXECUTION:
        return "read"
    words = name_words(tool)

    def has(listed: str) -> bool:
        return not set(words).isdisjoint(listed.split())

    verbs = [word for word in words if word in _VERBS]
    effect = _VERBS[verbs[0]] if verbs else None
    if has(_PEOPLE) and words[0] in _PASSES_ON.split() and not has("approval review"):
        return "handoff"
    if effect != "read" and (has(_HANDS_OFF) or words[:2] in (["hand", "off"], ["hand", "over"])):
        return "handoff"
    if words[:2] == ["transfer", "to"] and has("agent agents support team"):
        return "handoff"
    if words[:2] in (["check", "in"], ["check", "out"]) or (
        effect == "read" and _then_writes(words)
    ):
        return "write"
    if effect:
        return effect
    if has(_LOOKED_UP):
        return "read"
    return "write" if has(_WRITES_OR_THINGS) else "unknown"


def _then_writes(words: list[str]) -> bool:
    """As in `get_or_create_cart` and `find_and_cancel`."""
    return any(
        word in ("and", "or") and _VERBS.get(following) == "write"
        for word, following in pairwise(words)
    )
