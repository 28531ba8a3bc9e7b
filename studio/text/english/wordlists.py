"""The word lists that normalising and pronouncing share. Their words are in lower case."""

from studio.text.rules import table, word_set

# Spellings that espeak-ng and a model reading characters both say as the letter.
LETTER_NAMES = table("""A=eigh, B=bee, C=see, D=dee, E=ee, F=ef, G=jee, H=aitch, I=eye, J=jay, K=kay, L=ell, M=em,
    N=en, O=oh, P=pee, Q=cue, R=ar, S=ess, T=tee, U=yoo, V=vee, W=double-yoo, X=ex, Y=why, Z=zee""")

# Two or three capitals are letters unless they are here.
SHORT_WORDS = word_set("""ah am an as at aw be by do eh go ha he hi if in is it lo me my no of oh on or ow ox so to uh
    um up us we ye yo ace act add age ago aha aid aim air all and ant any ape app arc are arm art ash ask ate awe axe
    bad bag ban bar bat bay bed bee beg bet bid big bin bit boo bow box boy bud bug bus but buy bye cab can cap car cat
    cop cow cry cup cut dad day den did die dig dim dip dog dot dry due dug ear eat egg ego end era eve eye fan far fat
    fax fed fee few fit fix flu fly fog for fox fry fun fur gap gas gem get god got gum gun gut guy gym had ham has hat
    hay hen her hey hid him hip his hit hop hot how hub hug huh hut ice ill ink inn its jam jar jaw jet job joy key kid
    kit lab lad lap law lay leg let lid lie lip lit log lot low mad man map mat max may men met mid mix mob mom mud mug
    nap nay net new nod non nor not now nut oak odd off oil old one our out owe owl own pad pan pay pen per pet pie pig
    pin pit pop pot pro pub put ran rat raw red rid rob rod row rub rug run sad saw say sea see set sex she shy sin sir
    sit six ski sky sly son spy sum sun tab tag tap tax tea ten the thy tie tin tip toe ton too top toy try two use van
    via vow war was wax way web wed wet who why win wit woe won wow yay yep yes yet you zip zoo
    ann ben bob dan jim joe sam tim tom cad dos gif lan mac ram rom sim wan""")

# Always letters, even in a shouted sentence or in lower case, though they could be pronounced.
INITIALISMS = word_set("""aaa abc aclu adhd afl ai aka amd api asl atm aws ceo cfo cgi cia cio cli cpi cpu cto diy dna
    dui epa espn eu faa faq fbi fda fyi gpu hiv ibm icu ide iou ip ipa ipo irs isbn isp mba mit mri nba ncaa ngo nsa
    nyc nypd nyse nyu oecd oem pcie rna suv uae ucla ucsd uefi ufo ui uk url usa usaf usb usda usps ussr utc uuid uv ux
    vip ymca ywca""")

VOWELLESS = r"h+m+|m+hm+|mmm+|hmph|sh+h|ps+t|br+r|gr+r|pf+t|tsk|zz+z|mc|ng"  # said, not spelled

# A capitalised one of these after an abbreviation's full stop shows that the sentence ended too.
SENTENCE_OPENERS = word_set("""a after all also an and are as at but can did do does everyone for he her here his how
    however i if in is it its let many most my no nobody not now on our please she so some that the their then there
    these they this those was we what when where which who why yes yet you your""")

# The closed classes of words, which tell much about their neighbours.
_CLASSES = {
    "article": "a an the",
    "determiner": "another any each every no some such several many few both either neither whose",
    "pointer": "this that these those",
    "possessive": "my your his our their its 's",
    "subject": "i we you they",
    "third": "he she",
    "object": "me us him them myself yourself himself herself itself ourselves themselves",
    "modal": "will would can cannot could shall should may might must do does did please let 'll",
    "be": "am is are was were be been being 'm 're get gets got become becomes became seem seems seemed",
    "have": "have has had having 've",
    "preposition": """of in on at by for with without from into onto over under about through between among against
        during across along around behind beyond despite toward towards upon within per via near""",
    "particle": "up down out off away back",
    "joiner": "and or but nor",
    "relative": "who which",
    "clause": "when if because while although though until unless where before after since how why what",
    "adverb": "not never also often always still just already ever even then now sometimes usually really only once",
    "degree": "very too so more most quite rather less fairly extremely",
    "number": "one two three four five six seven eight nine ten twenty thirty forty fifty hundred thousand million",
    "stop": ". ! ? ; :",
}
CLASS_OF = {word: kind for kind, words in _CLASSES.items() for word in words.split()}
CLASS_OF |= {word: word for word in ("to", "as", "it", "her", "than", ",", "-", "'d")}  # each is a class of its own
