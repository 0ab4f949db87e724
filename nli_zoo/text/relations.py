"""The relations that get weights of their own. All others share id 0."""

# spaCy's English labels, and what `collapse` makes of them, less the rarest in SNLI.
_COMMON = """
    det nsubj amod dobj aux compound acl nummod advmod poss advcl mark prt xcomp attr
    acomp auxpass nsubjpass relcl expl prep ccomp conj npadvmod appos cc case nmod neg
"""
_BASIC = "pobj punct pcomp agent dep dative quantmod oprd"
_COLLAPSED = """
    conj_and conj_or prep_in prep_on prep_of prep_with prep_at prep_to prep_for prep_by
    prep_from prep_through prep_down prep_into prep_near
"""

RELATIONS = {
    "basic": (*_COMMON.split(), *_BASIC.split()),
    "collapsed": (*_COMMON.split(), *_COLLAPSED.split()),
}
