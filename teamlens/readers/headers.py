"""What the headers of people's tables mean. Within each list, the earlier name wins."""

import re
import unicodedata
from collections.abc import Container, Mapping, Sequence


def listed(names: str) -> tuple[str, ...]:
    """Make a vocabulary, from its words written in a row."""
    return tuple(names.split())


_TEAM = listed(
    """team teamname groupname group groups teams projectteam projectgroup teamnumber teamno teamnum groupnumber groupno
    groupnum teamid groupid gruppe gruppen groupe groupes équipe equipo grupo grupos groep groepen gruppi
    breakoutroom gruppo gruppenname nomdugroupe nombredelgrupo nombredegrupo groepsnaam groupcode gruppencode
    codedugroupe codedegroupe códigodegrupo códigodelgrupo códigodogrupo groepscode"""
)
TRANSCRIPT = {
    "text": listed(
        """text utterance message sentence transcript utterancetext messagetext transcription content speech dialogue
        dialog body said msg messagebody messagecontent chatmessage turntext caption nachricht texte texto mensaje
        testo tekst äußerung beitrag"""
    ),
    "speaker": listed(
        """speaker speakername speakerdisplayname speakernickname speakerlabel speakerid interlocutor
        participant participantname author sender sendername from who name fullname username user student studentname
        person nickname displayname actor member participantid userid studentid sprecher locuteur hablante
        absender auteur autor spreker"""
    ),
    "start": listed(
        """start starttime begin begintime onset timestampstart starttimestamp timestamp time datetime timecode sentat
        createdat sent ts elapsed elapsedtime startoffset zeit zeitstempel uhrzeit beginn début heure inicio hora"""
    ),
    "end": listed("end endtime stop stoptime finish timestampend endtimestamp endoffset ende fin"),
    "duration": listed("duration"),
    "team": _TEAM,
    "conversation": listed("conversationnum conversationid conversation conversationnumber channel"),
    "meeting": listed("meeting meetingname meetingid meetingno meetingnumber session sessionid sessionname week"),
    "date": listed("date meetingdate datum fecha"),
    "order": listed("order"),
    "medium": listed("medium"),
}
ROSTER = {
    "name": listed(
        """name fullname studentname student displayname participantname member membername teammember participant
        learner sortablename names students vollständigername nomcomplet nombrecompleto
        lastnamefirst lastnamefirstname"""
    ),
    "first": listed("firstname first givenname givennames forename vorname prénom nombre voornaam nome"),
    "last": listed(
        "lastname last surname familyname nachname nomdefamille nom apellidos apellido achternaam sobrenome cognome"
    ),
    "email": listed(
        """email emailaddress studentemail mail useremail emails universityemail schoolemail emailadresse
        adressedecourriel adresseemail courriel direccióndecorreo correo correoelectrónico emailadres endereçodeemail
        indirizzoemail"""
    ),
    "login": listed(
        """sisloginid loginid login username netid address benutzername nomdutilisateur nombredeusuario gebruikersnaam
        nomedeusuário"""
    ),
    "id": listed(
        """canvasuserid identifier id idnumber studentid studentnumber studentno userid sisuserid participantid idnummer
        matrikelnummer numérodidentification númerodeid orgdefinedid teilnehmerid studentenid iddeestudiante
        iddelestudiante iddoaluno idétudiant codeétudiant studentnummer"""
    ),
    "team": _TEAM,
    "role": listed("role roles rolle rôle rol"),
    "aliases": listed("aliases alias nickname nicknames preferredname preferredfirstname knownas zoomname"),
    "opted_out": listed("optedout optout optsout optingout excluded exclude withdrawn noconsent"),
    "consent": listed("consent consented consents consentgiven hasconsented optin optedin"),
}
EVERYONE = (
    r"(?:everyone|everybody|all participants|tout le monde|tous|alle|todos|iedereen|tutti|alla)"
    r"(?: in (?:the )?meeting)?"
)
"""To whom a public chat message is addressed."""
KNOWN = frozenset(name for table in (TRANSCRIPT, ROSTER) for names in table.values() for name in names)

_UNIT = re.compile(r"(?:in)?(?:ms|msec|millis|milliseconds|s|secs?|seconds|mins?|minutes|utc)$")
_TIMES = frozenset(TRANSCRIPT["start"] + TRANSCRIPT["end"] + TRANSCRIPT["duration"])


def key(header: str) -> str:
    """Return a header without its case, spacing, punctuation, remarks in brackets and unit of time."""
    header = unicodedata.normalize("NFKC", header[:200]).casefold()
    letters = re.sub(r"[\W_]", "", re.sub(r"(?<=.)[(\[].*[)\]]", "", header))
    timeless = _UNIT.sub("", letters)
    return timeless if timeless in _TIMES and letters not in KNOWN else letters


def locate(header: Sequence[str], meanings: Mapping[str, tuple[str, ...]], given: Mapping[str, str]) -> dict[str, int]:
    """Find the position of each column that is there. `given` maps our names to the file's, and comes first."""
    keys = [key(name) for name in header]
    found = {}
    for ours, theirs in given.items():
        if ours in meanings and (theirs in header or (key(theirs) and key(theirs) in keys)):
            found[ours] = header.index(theirs) if theirs in header else keys.index(key(theirs))
    for ours, names in meanings.items():
        free = (keys.index(name) for name in names if name in keys and keys.index(name) not in found.values())
        if ours not in found and (at := next(free, None)) is not None:
            found[ours] = at
    return found


def unmatched(meanings: Container[str], found: Mapping[str, int], given: Mapping[str, str]) -> list[str]:
    """Say which of the user's names for columns matched nothing, where no other column stood in."""
    return [
        f'{ours} = "{theirs}" under [reading.columns] matched none of its columns.'
        for ours, theirs in given.items()
        if ours in meanings and ours not in found
    ]
