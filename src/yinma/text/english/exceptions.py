"""The words that the English tokenizer treats specially."""

from collections import Counter

ABBREVIATION, BEFORE_NUMBER, HYPHENATED, CLITIC, ELIDED, UNIT, DOTTED = (8 << n for n in range(7))
#: The lowest bits of a word's flags say after how many letters it splits in two.
SPLIT_AFTER = 7

_LISTS = {
    # These keep their full stop.
    ABBREVIATION: """
        mr mrs ms dr prof rev hon sr jr st mt ft gen col lt sgt capt cmdr adm maj gov sen rep reps
        pres messrs inc corp co ltd bros dept univ assn ave blvd rd etc vs cf eg ie viz approx esp
        attn ext tel vol vols pp ph.d jan feb apr aug sep sept oct nov dec mon tue tues thu thur
        thurs fri calif fla lb lbs oz yrs mins hrs
    """,
    # These are plain words too, so they keep it only before a number.
    BEFORE_NUMBER: "no nos fig figs sec art para ch mar jun jul p",
    # These prefixes keep their hyphen.
    HYPHENATED: """
        e x anti arch bi co counter cross de eco ex extra hyper inter intra macro mega micro mid
        mini mis multi neo non over pan post pre pro pseudo psycho quasi re semi socio sub super tri
        ultra un uni vice
    """,
    # These follow an apostrophe.
    CLITIC: "s m d ll re ve",
    # These keep the apostrophe that joins them to a vowel, and part from the next word: l'eau.
    ELIDED: "c d j l m n s t qu jusqu lorsqu puisqu un all dall dell nell sull",
    # These part from the number before them.
    UNIT: """
        am pm k m b bn mm cm km ft in mi kg g mg lb lbs oz ml x hz khz mhz ghz kb mb gb tb mph min
        mins hr hrs yr yrs
    """,
    # These keep a point before them: .NET, a .pdf file.
    DOTTED: """
        net com org edu gov io exe dll bat sh py js ts rs html htm css xml json yaml csv txt md pdf
        doc docx xls xlsx ppt pptx jpg jpeg png gif svg mp3 mp4 wav zip gz tar env git
    """,
}
_FUSED = """
    can|not gon|na wan|na got|ta out|ta lem|me gim|me do|nt does|nt did|nt ca|nt wo|nt ai|nt is|nt
    are|nt was|nt were|nt has|nt have|nt had|nt could|nt would|nt should|nt i|ve you|re you|ve
    they|re that|s what|s there|s he|s she|s
"""


def special_words() -> Counter[str]:
    """Each special word, in lower case, with its flags."""
    flags = Counter({word.replace("|", ""): word.index("|") for word in _FUSED.split()})
    for flag, words in _LISTS.items():
        flags.update(dict.fromkeys(words.split(), flag))
    return flags
