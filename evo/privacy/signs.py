"""The words, in a column's name or in its values, that tell labels from what is said of people.

No list has to be complete. A word that is missing from those for labels only keeps a list of values out of git.
"""

import re

from evo.text.english import MONTHS, vocabulary
from evo.text.identifiers import words


def _as_read(text: str) -> frozenset[str]:
    """The words of a list as `words` gives them from a name: folded, and in the singular."""
    return frozenset(words(text))


# In the name of a column.
PEOPLE = vocabulary(
    """person user customer cust client member employee emp staff student pupil teacher instructor professor
    patient doctor physician nurse contact owner author manager mgr agent rep salesperson buyer seller guest
    visitor passenger driver player coach singer actor director candidate applicant lead subscriber donor tenant
    resident citizen voter recipient sender holder cardholder policyholder payee payer caller assignee reviewer
    parent guardian spouse child friend worker operator account kunde mitarbeiter cliente usuario empleado
    utilisateur kehu yonghu"""
)
ROLES = PEOPLE | _as_read(
    """by to who whom von par por admin analyst ae am csm sdr bdr pm ceo chef chief boss head chair clerk pilot host
    judge mechanic tech resp responsible responsable salesman witness kin beneficiary attn signature login username
    surname handle alias"""
)
ROLE_ENDING = re.compile(r"\w{2,}(er|or|ee|ist|ian|ant|eur|ista)|\w*[人者员員]")
PROSE = vocabulary("note comment remark message body feedback memo bio review text complaint")
HEALTH = _as_read(
    """health medical clinical diagnosis dx disease illness symptom allergy medication drug prescription treatment
    therapy disability injury icd patient condition sick"""
)
LABEL_NAMES = _as_read(
    """status state stat st sts type typ kind class category cat tier level priority severity flag flg is has stage
    phase step segment sector industry vertical group plan edition channel source medium method mode reason outcome
    result action event role position title rank grade rating size color colour gender sex unit uom currency ccy
    country nation region area zone territory continent province county city market language lang locale timezone tz
    department dept division team brand product model genre format platform browser os device version environment
    tag label period quarter semester season month day weekday frequency interval term direction carrier nationality
    tender center centre cluster container server tracker indicator variant order entity table object metric
    estado tipo statut art 状态 状態 类型 種別 类别 等级 地区"""
)
FIELDS = _as_read("amount price cost total count quantity value date width height length weight score rate url path")
# An account of one of these kinds is the firm's own.
OWN_ACCOUNTS = _as_read("bank gl ledger cash expense revenue clearing debit credit cost nominal offset")

# Among values. These are surnames too, so they prove nothing in a column that is named for a person.
ALSO_NAMES = _as_read("gold silver black white brown green grey gray blue north south east west long short young may")
LABEL_WORDS = (
    ALSO_NAMES
    | MONTHS
    | _as_read(
        """yes no y n true false ok on off none null other unknown all any not non in out of to for and or by at up
        new used old open opened closed close active inactive pending paid unpaid due overdue draft final void voided
        done cancelled canceled complete completed incomplete failed failure success successful succeeded error warning
        info debug approved rejected declined accepted denied submitted sent received shipped delivered returned
        refunded refund partial partially full fully progress hold review under awaiting waiting started planned
        planning scheduled processing processed ready blocked resolved solved escalated assigned unassigned expired
        suspended paused archived deleted enabled disabled won lost qualified proposal negotiation prospect trial
        churned renewal renewed upgrade downgrade expansion transit stock available past current future approval
        low medium high urgent critical normal major minor small large extra x xs xl xxl very first second third
        free basic standard premium pro plus starter growth business enterprise professional team corporate consumer
        bronze platinum diamond red yellow orange purple pink retail wholesale smb mid market public private
        internal external domestic international local global central northeast northwest southeast southwest
        emea apac amer latam europe asia africa america pacific middle united state kingdom
        online offline web mobile desktop tablet app api email phone chat store direct organic search social referral
        partner system auto automatic manual bot self service home office air sea rail road ground express economy
        class same next day time part daily weekly monthly quarterly annual yearly monday tuesday wednesday thursday
        friday saturday sunday card credit debit cash check cheque bank wire transfer gift voucher invoice payment
        order operating payroll reserve savings checking tax revenue expense asset liability equity income
        sales marketing finance engineering support operations legal product hardware software male female"""
    )
)
HEALTH_WORD = re.compile(
    r"hiv|aids|asthma\w*|diabet\w+|cancer|tumou?r|pregnan\w+|depress\w+|anxiety|bipolar|autis\w+|adhd|ptsd|copd|covid"
    r"|epilep\w+|dementia|migraine|hypertens\w+|allerg\w+|insulin|eczema|obes\w+|\w{3,}(itis|osis|a?emia|phrenia)"
)
