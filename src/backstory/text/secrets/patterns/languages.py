"""Passwords and keys beside a label in any of many languages, or a misspelt one."""

from backstory.text.secrets.patterns import BODY, ODD_WORD, Pattern
from backstory.text.secrets.patterns.prose import IS, WORD

# A label with a letter outside ASCII is listed by its longest part within it: contrase(ñ)a, (lö)senord.
_FOREIGN = (
    "passwort kennwort passe mdp contrase contrasena clave senha wachtwoord haslo senord senordet passord "
    "passordet adgangskode adgangskoden kodeord salasana heslo geslo lozinka jelsz ifre ifresi ifrem sifre "
    "parola sandi sandinya passwordnya laluan parolam parool parole contrasenya hesla lykilor nenosiri "
    "khau pswd pswrd psswd pasword passwrd passowrd pword"
)
# Cyrillic and Greek cues leave out the first letter, which may be a capital.
_PASSWORD = (
    "密码 密碼 口令 パスワード パスは 暗証番号 비밀번호 비번 암호 패스워드 арол АРОЛЬ รหัสผ่าน पासवर्ड পাসওয়ার্ড "
    "المرور السر عبور پسورد סיסמ ωδικός"
)
_KEY = "密钥 密鑰 秘钥 金鑰 令牌 キー トークン 토큰 시크릿 окен люч екрет"
# Up to a few words of the same clause, but no Latin word with a digit in it.
_CLAUSE = r"(?:[^\x00-\x7f，。、；！？█]|[ :=-]|[A-Za-z]{1,12}+(?=[ :]|[^\x00-\x7f])){0,24}?"
_NO_ATTRIBUTE = r"(?!字段|文件|长度|错误|哈希|重置|化|ワード)"
_NO_METHOD = r"(?! ?(?:加密|哈希|编码|位|格式|字段|类型))"
_VALUE = r"""["'`]?(?<![!#-&(-+.-9<>-_a-~])([!#-&(-+\--:<-_a-~]{4,200}+)(?<![(])""" + _NO_METHOD
_VALUE_WITH_A_DIGIT = r"(?=[\"'`]?[!-/:-~]{0,40}+\d)" + _VALUE

PATTERNS = (
    Pattern(
        "Password in another language",
        _FOREIGN,
        rf"(?:(?<=contrase)\?a|(?<=jelsz)\?|(?<=lykilor)\?)?(?:(?:{WORD}){{0,5}}?{IS}| ){ODD_WORD}",
        "Das Passwort für die Datenbank ist «hunter22».",
        "foreign",
    ),
    Pattern(
        "Password in Polish, Lithuanian or Vietnamese",
        "has slapta kh",
        rf"\?(?:odis|[ou])(?:(?:{WORD}){{0,5}}?{IS}| ){ODD_WORD}",
        "hasło do bazy to «hunter22»",
        "foreign",
        ("hasło", "hasŁo", "slaptaž", "t khẩu"),
    ),
    Pattern(
        "Strong password near a word about logging in",
        "password passwort passwd pw pwd creds credentials login logon username sudo ssh protected unlock admin "
        "p/w p: " + _FOREIGN,
        "",
        "enter «Hunter#22» when it asks for a password",
        "near password",
    ),
    Pattern(
        "Password stated in Chinese, Japanese or Korean",
        "密码 密碼 口令 密钥 パスワード 비밀번호",
        r" ?(?:(?:就?是|[改设設]置?[为為成]|[为為は는])[:：]?|[:：=])[ “「]{0,3}" + _VALUE,
        "数据库密码是«hunter2»，别外传",
        cased=True,
    ),
    Pattern(
        "Password in another script",
        _PASSWORD,
        _NO_ATTRIBUTE + _CLAUSE + _VALUE_WITH_A_DIGIT,
        "пароль от базы: «hunter22»",
        "other script",
        cased=True,
    ),
    Pattern(
        "Key or token in another script",
        _KEY,
        _NO_ATTRIBUTE + _CLAUSE + _VALUE_WITH_A_DIGIT,
        f"мой токен «{BODY}»",
        "generated",
        cased=True,
    ),
)
