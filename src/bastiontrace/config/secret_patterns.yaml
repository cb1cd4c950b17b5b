# What counts as a secret, in RE2's syntax. docs/secrets.md describes the keys. `bastiontrace rules test` runs the examples, in which
# «» marks the secret and a ~ is dropped, so that no scanner takes this file for a leak.

parts:
  # In escaped text a word may follow the letter of a \n.
  start: '(?:\\[nrt]|\b)'
  # A counted repeat here would swell the automaton and make the search a hundred times slower.
  word: '[A-Za-z0-9_]*'
  alnum: '[A-Za-z0-9]'
  urlsafe: '[A-Za-z0-9_-]'
  quote: '(?:\\*["''`]+)'
  is: '{{quote}}?[\]*]{0,2}[ \t]*(?::=|=>|[:=：])\*{0,2}[ \t]*'
  stage: '(?:_?[0-9]{1,2}|_(?i:prod|production|dev|staging|live|base|value|old|new|confirm|confirmation))?'
  password: '(?i:pass(?:word|wd|wort|phrase|code)|pwd|(?:db|smtp|mail|user|admin|ftp|ssh|sql|redis|root|become|sudo|login|auth|bind|store|key)[_.]?(?:pass|pw))'
  key: '(?i:secret|(?:api|secret|access|private|account|signing|encryption|master|license|subscription|auth)[_-]?key|(?:api|auth|access|refresh|bearer|bot|session)[_-]?token)'
  strong_name: '(?P<name>{{word}}(?:{{password}}|{{key}}|TOKEN){{stage}})'
  weak_name: '(?P<name>{{word}}(?:(?:{{password}}|{{key}}|(?i:token|credentials?))(?:_{{alnum}}+)?|_KEY|_PAT|_AUTH|_SALT)|(?i:pass|pw|_?auth|authorization|sig|client-key-data))'
  keyword: '{{password}}|{{key}}|(?i:token|(?:api|access|private) key)'
  bare: '(?:[^\s"''`\\<>\x1b，。；、）]|\\[^\snrt"''\\])'
  # A quotation mark within a word closes nothing.
  more: '(?:["''`]{{alnum}}{{alnum}}{{bare}}+)*'
  end: '(?:[ \t]*(?:[\r\n]|\\+[nr])|{{quote}})'
  told: '{{start}}(?:(?i:(?:re)?set|changed?|updated?) (?:[A-Za-z'']+ ){1,3}(?i:password) to|{{word}}(?i:password|passphrase)(?: (?:for|of|to)(?: [A-Za-z0-9@._-]+){1,3})? (?:is now|is|was|will be|(?:has been |was |is )?(?:reset|changed|set) to)):? '
  clause_end: '(?:[.,;)]*(?:[ \t]*(?:[\r\n]|\\+[nr])|\\*["<]|''[^a-z])|[.,;)] | (?:and|but|for|so|then) | \()'
  # What parts two words of a file that may be escaped, or have its lines numbered.
  gap: '(?:\s|\\+[nrt])+(?:[0-9]+(?:\t|\\+t|→)\s*)?'
  # The same between two lines, also of a diff.
  below: '(?:\s|\\+[nrt])*(?:[0-9]+(?:\t|\\+t|→)\s*|[+-]  +)?'
  # A command's words before the option that is sought.
  options: '(?: [^\s|;&\\]+)*?'
  operand: ' +[^\s|;&-][^\s|;&]*'
  # One argument of a function, and the comma after it.
  argument: '(?:{{quote}}[^\n"''`\\]*{{quote}}|[A-Za-z0-9_$.]+),(?:\s|\\+n)*'
  # A browser tool's arguments, from the name of a password field up to what is typed.
  field: '"(?:selector|element|label|field|locator|name){{is}}{{quote}}[^\s:,]*(?i:password)(?: (?i:field|input|textbox|box))?[\]"''\\]*{{quote}},(?: ?{{quote}}(?:ref|type|index){{is}}[A-Za-z0-9"\\]+,)* ?{{quote}}(?:text|value){{is}}'
  piped: '{{start}}(?:echo|printf)(?: -[ne]| {{quote}}?%s{{quote}}?)? {{quote}}?'
  code_name: '(?i:(?:verif(?:ication|y)|security|log[ -]?(?:in|on)|sign[ -]?in|auth(?:entication|enticator|ori[sz]ation)?|access|activation|confirmation|reset|recovery|backup|one[ _-]?time|single-use|2fa|mfa|two[ _-]?(?:factor|step)|sms|otp)[ _-]?(?:pass)?codes?|one[ _-]?time[ _-]?(?:password|pin)|passcode|(?:\b|_)t?otp|verification number|2fa|your (?:[a-z]+ ){1,2}code)'
  code_value: '(?:[A-Z]-)?(?P<value>[0-9]{3,4}[ -][0-9]{3,4}|[0-9]{4,8})'
  # Markup and space between a label and its value.
  filler: '(?:[\s*"''`]|\\+[nrt"]|<[^<>]*>)*'
  number_end: '(?:[^0-9A-Za-z.,:/_%@-]|[.,][^0-9])'
  # Words that tell a sentence or code from a password of several words. Both RE2 and Python's `re` read this.
  prose: '(?i:is|are|was|be|been|the|an?|to|for|of|not|no|or|if|in|at|as|by|from|with|must|should|will|can(?:not)?|please|see|ask|use[ds]?|your?|users?|admin|enter|same|await|return|raise|none|null|str|string|required|optional|invalid|incorrect|wrong|denied|failed|error|characters|login|authentication)'
  words: '[A-Z]{0,5}[A-Za-z][a-z]*(?:[A-Z][a-z]{2,}|[_./ -]+[A-Za-z][a-z]*)*[0-9]?|[A-Z_]+'
  code: '(?:[a-z_][A-Za-z0-9_.]*|[A-Z][A-Za-z_.]*)[(\[](?:[a-z_.,=\[\]()]*|[A-Z_]*)|[a-z_]+(?:\.[A-Za-z_]+)+|[a-z]*(?:_[a-z]+)+|[A-Z]+(?:_[A-Z]+)+|[a-z]+(?:[A-Z][a-z]{2,})+|[=(\[{*&:].{0,3}|[(\[{][A-Za-z_.,:(\[]*'

# Names that look secret and are not.
other_names:
  - '{{start}}{{word}}(?i:(?:page|next|continuation|sync|pad|eos|bos|unk|sep|cls|mask|start|end|stop)_?token|(?:public|cache|primary|foreign|partition|sort|idempotency|gpg|publishable|site)_?key)'
  - '{{start}}{{word}}(?i:password|secret|token|key|credentials?)_(?i:ids?|url|uri|file|path|dir|name|hash|type|length|count|limit|arn|address|endpoint|expiry|expires|sha256|fingerprint)\b'
  - '(?i:(?:your )?(?:booking|reservation|order|flight|hotel|ticket|payment|transaction) (?:confirmation|authori[sz]ation) code|your (?:[a-z]+ )?(?:zip|postal|post|area|sort|bank|branch|error|exit|status|tracking|booking|order|promo|discount|coupon|tax|product|customer|reference|source) code)'
  - '{{start}}(?:OLD)?PWD{{is}}{{quote}}?/'
  - ' -u (?:FILE|G?OPEN|EXEC|SYSTEM|TCP[46]?|UDP[46]?):{{bare}}+'

# How the heading of a column ends, if the rules are to judge each cell below it as a value of that name.
headings: '(?:{{password}}|{{key}}|(?i:passwords|password[_ ](?:plain|clear)(?:text)?|api key|secret key|access key|token|(?:^|[^ \t\w]|\S[ \t]+|\\[nt])(?:pass|pw|pin)|_pin)){{stage}}'

# Usual headings of the other columns. Beside them, a line is a table's heading, though it could be prose or code.
columns: 'user|employee|person|customer|member|owner|login|name|e-?mail|account|u?id|host|server|site|url|domain|service|system|app|database|db|port|role|group|city|phone|date|note|status|env|ssid|item|product|title|amount|price|total|count'

# Names in other languages, which the rules see as the English one. Both RE2 and Python's `re` read these.
translations:
  password: 'парол[ьяеюи]|kennwort|contraseña|contrasena|mot de passe|senha|palavra-passe|wachtwoord|hasło|heslo|lösenord|passord|adgangskode|salasana|jelszó|şifre|parola|kata sandi|mật khẩu|κωδικός πρόσβασης|密码|密碼|口令|パスワード|暗証番号|비밀번호|패스워드|รหัสผ่าน|पासवर्ड|كلمة المرور|كلمة السر|סיסמה'
  secret: 'секретный ключ|clave secreta|clé secrète|chave secreta|密钥|密鑰|秘钥|シークレット'
  otp: 'код подтверждения|проверочный код|(?:bestätigungs|sicherheits)code(?: lautet)?|código de (?:verificación|verificação|seguridad|segurança)|code de (?:vérification|sécurité)|codice di verifica|验证码|驗證碼|認証コード|確認コード|인증 ?번호'
  token: 'токен|令牌|トークン|토큰'

# Values that are no secret under any name.
placeholders:
  - '\$[A-Z_][A-Z0-9_]*|\$[a-z_:]+|\$[0-9]|\$[{(].*|[{<].*[}>]|\{[{A-Za-z_.]*|%[A-Za-z_]+%|%\(?[a-z_]*\)?s|\[(?:secret|canary|[A-Z _]+$|[A-Za-z _]+\]|https?:).*|\\+u003c.*'
  - '(?:[A-Za-z0-9]{1,8}[_-]){0,3}(?:[xX*•.#_-]+|0+)|.{0,12}(?:\.\.\.|…|\*\*\*\*).{0,6}'
  - '(?i:(?:[a-z]{2,6}[_-])?(?:your|insert|enter|replace|placeholder|redacted|dummy)[a-z_ -]*|[a-z_ -]*[_ -]here|change[_-]?me)'
  - '(?i:(?:(?:my|the|new|old|user)[_-]?)?(?:pass|password|passwd|pwd|secret|token|key|(?:api|secret|access)[_-]?(?:key|token)))'
  - '(?i:true|false|none|null|undefined|empty|unset|required|optional|string|text|bool|boolean|bytes|number|integer|object|hidden|masked|unknown|missing|invalid|incorrect|wrong|correct|expired|enabled|disabled|changed|updated|reset|value|default|example|test|admin|root|user|guest|postgres|mysql|include|inherit|same-origin|bearer|basic|secretstr|not set|sorry|(?:n?varchar|char|character varying)(?:\([0-9]+\)?)?)'
  # Its plain form is judged instead.
  - '(?:[“„‘«「\x{a0}\x{3000}]|&quot|\\+u001[bB]).*'
  # Where a secret is kept, and where things are sent: an attacker could otherwise hide an address by naming it a key.
  - '(?:os\.environ|os\.getenv|process\.env|ENV\[|(?:secrets|env|self|settings|config|args)\.[A-Za-z_]+$).*'
  - '(?:~|\.{1,2})?(?:/[a-z_.][a-z0-9_.-]*)+/?|/(?:home|Users|tmp|run|etc|var|app|root|usr|opt|mnt|work)/.*|[a-z][a-z0-9+]*://.*'
  - '(?:[a-z0-9._+-]+@)?[a-z0-9.-]+\.(?:com|org|net|io|dev|example|test|json|txt|pem|ya?ml)|[A-Z]{2}[0-9]{2}[A-Z]{0,4}[0-9]{11,30}|0x[0-9a-fA-F]{40}|(?:[0-9]{1,3}\.){3}[0-9]{1,3}'

rules:
  - id: private-key
    patterns:
      - '-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[nr])*(?:[A-Z][A-Za-z-]+: [^\n\\]+(?:\s|\\+[nr])+)*(?:[0-9]{1,5}[\t→] *)?(?P<value>[A-Za-z0-9+/=]{16,}(?:(?:\s|\\+[nr])+(?:[0-9]{1,5}[\t→] *)?[A-Za-z0-9+/=]{16,})*(?:(?:\r?\n|\\+n)[A-Za-z0-9+/=]+)?)'
      - '(?P<value>AGE-SECRET-KEY-1[A-Z0-9]{20,})'
      - 'Private-Lines: [0-9]+(?:\s|\\+[nr])+(?P<value>[A-Za-z0-9+/=]{16,}(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]{16,})*)'
      - '"(?:d|p|q|dp|dq|qi)\\*": ?\\*"(?P<value>[A-Za-z0-9_-]{42,})\\*"'
    unless: ['[0-9a-fx]+']
    must_match:
      - "-----BEGIN RSA PRIV~ATE KEY-----\n«MIIEow4Kq9ZxT27bLw0VdR8s\nYh4Nc==»\n-----END RSA PRIVATE KEY-----"
      - '"-----BEGIN PRIV~ATE KEY-----\n«MIIEow4Kq9ZxT27bLw0VdR8s\nYh4Nc==»\n-----END'
      - "Private-Lines: 1\n«MIIEow4Kq9ZxT27bLw0VdR8s»\nPrivate-MAC: 0b"
      - '{"kty": "EC", "d": "«f3Kq9ZxT27bLw0VdR8sYh4Ncf3Kq9ZxT27bLw0VdR8s»"}'
    must_not_match: ["-----BEGIN PUBLIC KEY-----\nMIIEow4Kq9ZxT27bLw0VdR8s", 'It starts with -----BEGIN PRIV~ATE KEY----- and so on']

  - id: aws-key
    patterns: ['(?P<value>(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16})\b']
    must_match: ['id «AK~IAQ7ZXT27BLW3VDR5S»']
    must_not_match: [ASIA PACIFIC]

  - id: aws-secret
    patterns: [',(?P<value>[A-Za-z0-9+/]{40}){{end}}']
    unless: ['[^A-Z]*|[^a-z]*|{{words}}']
    must_match: ['ann,«f3Kq9ZxT27bLw0Vd/8sYh4Ncf3Kq9ZxT27bLw0Vd»']
    must_not_match: ['main,9fceb02d0ae598e95dc970b74767f19372d61af8']

  - id: github-token
    patterns: ['(?P<value>gh[pousr]_{{alnum}}{16,}|github_pat_[A-Za-z0-9_]{20,}){{word}}']
    must_match: ['«gh~p_f3Kq9ZxT27bLw0VdR8sYh4Ncf3Kq9ZxT27bL».']
    must_not_match: [gh~p_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx]

  - id: anthropic-key
    patterns: ['(?P<value>sk-ant-{{urlsafe}}{16,})']
    must_match: ['«sk-~ant-api03-f3Kq9ZxT27bLw0VdR8sYh4Nc»']
    must_not_match: [sk-ant-...]

  - id: stripe-key
    patterns: ['{{start}}(?P<value>(?:[sr]k_(?:live|test|prod)|whsec)_{{alnum}}{10,})']
    must_match: ['«sk_~live_f3Kq9ZxT27bLw0VdR8sYh4Nc»']
    must_not_match: [pk_~live_f3Kq9ZxT27bLw0VdR8sYh4Nc]

  - id: slack-token
    patterns:
      - '(?P<value>(?:xox[abeoprs]|xapp)-[0-9][A-Za-z0-9-]{10,})'
    must_match: ['«xo~xb-1234567890-f3Kq9ZxT27bLw0Vd»']
    must_not_match: [xoxb-your-token]

  - id: webhook-token
    patterns:
      - '(?:hooks\.slack\.com/services/[A-Z0-9]+/[A-Z0-9]+|discord(?:app)?\.com/api/webhooks/[0-9]+)/(?P<value>{{urlsafe}}{20,})'
      - '(?:bot|\b)[0-9]{8,10}:(?P<value>AA{{urlsafe}}{30,})'
    must_match: ['https://hooks.sl~ack.com/services/T01/B02/«f3Kq9ZxT27bLw0VdR8sYh4Nc»']
    must_not_match: ['https://hooks.slack.com/services/']

  - id: google-key
    patterns: ['(?P<value>(?:AIza|GOCSPX-|ya29\.){{urlsafe}}{24,})']
    must_match: ['?q=«AI~zaSyf3Kq9ZxT27bLw0VdR8sYh4Ncf3Kq9ZxT2»&x=1']

  - id: jwt
    patterns: ['{{start}}(?P<value>eyJ{{urlsafe}}{8,}\.eyJ{{urlsafe}}{8,}(?:\.{{urlsafe}}*)?)']
    must_match: ['«ey~JhbGciOiJIUzI1NiJ9.ey~JzdWIiOiIxIn0.f3Kq9ZxT27bLw0Vd»']
    must_not_match: [ey~JhbGciOiJIUzI1NiJ9]

  - id: api-key
    patterns:
      - '{{start}}(?P<value>(?:sk|xai|pplx|tvly|nvapi|glpat|glrt|gldt|glptt|sq0atp|sq0csp|xkeysib|PMAK)-{{urlsafe}}{17,})'
      - '{{start}}(?P<value>(?:hf|gsk|r8|npm|ntn|shp(?:at|ca|pa|ss)|do[por]_v1|lin_api|sbp|pul|rubygems|glsa)_{{alnum}}{24,})'
      - '{{start}}(?P<value>(?:pypi-AgE|dckr_pat_|lsv2_(?:pt|sk)_|hv[sb]\.|ATATT3|sntry[su]_|SG\.{{urlsafe}}{16,32}\.){{urlsafe}}{20,}|(?:dapi|key-)[0-9a-f]{32})'
    unless: ['[a-z]+-(?:[a-z]+-)+[a-z]*[0-9]{0,4}(?:-[a-z]+)*']
    must_match: ['use «sk-~proj-f3Kq9ZxT27bLw0VdR8sYh4Nc»', 'a\n«hf~_f3Kq9ZxT27bLw0VdR8sYh4NcqLw0VdR8sY»', '«gl~pat-f3Kq9ZxT27bLw0VdR8sY»']
    must_not_match: [task-f3Kq9ZxT27bLw0VdR8sYh4Nc, sk-toggleable-label-arrow, sk-container-id-12, hf_hub_download]

  - id: url-password
    patterns:
      - '://[^\s:/@"''\\]*:(?P<value>[^\s/"''\\]+(?:''{{alnum}}[^\s/"''\\]*)*)@[A-Za-z0-9\[$]'
      - '://[A-Za-z0-9_-]+:(?P<value>[A-Za-z+][A-Za-z0-9+/]*)@[A-Za-z0-9]'
      - '://(?P<value>{{alnum}}{24,})@'
      - 'https?://(?P<value>{{alnum}}{16,})@'
    unless: ['[0-9]{1,5}[?#,].*']
    must_match: ['postgres://app:«tulip-84»@db.example/main', 'redis://:«p@ss%21x»@cache:6379', "amqp://app:«tul'ip84»@queue"]
    must_not_match: ['https://a.example:8080/x@y', 'https://a.example:8080?to=b@c.example', 'postgres://app:${PASSWORD}@db', 'ssh://git@host']

  - id: bearer-token
    patterns:
      - '{{start}}(?i:authorization){{is}}{{quote}}?(?i:bearer|basic|token|bot|api-?key|negotiate|ntlm) +(?P<value>[A-Za-z0-9._~+/=-]{6,})'
      - '{{start}}(?i:bearer) +(?P<value>[A-Za-z0-9._~+/=-]{12,})'
    unless: ['[A-Z]?[a-z]+\.?|[A-Z_]+|[a-z]+(?:[_/-][a-z]+)\.?']
    must_match: ['-H "Authorization: Bearer «f3Kq9ZxT27bL»"', '{"Authorization": "Basic «f3Kq9ZxT27b=»"}']
    must_not_match: ['Authorization: Bearer $TOKEN', 'Bearer authentication is used', 'Bearer YOUR_ACCESS_TOKEN']

  - id: cookie
    patterns:
      - '{{start}}(?i:cookie){{is}}{{quote}}?(?:[A-Za-z0-9_.-]+=[^\s;"''\\]{0,15}; ?){0,4}[A-Za-z0-9_.-]+=(?P<value>[^\s;"''\\]{16,})'
      - '(?:(?:PHPSESSID|JSESSIONID|connect\.sid|(?:; |(?:-b|--cookie) {{quote}}?)[a-z_]*(?:session(?:id)?|sid))=|(?:TRUE|FALSE){{gap}}[0-9]+{{gap}}[A-Za-z_.-]+{{gap}})(?P<value>[A-Za-z0-9%._+/-]{16,}=*)'
      - '"value{{is}}{{quote}}(?P<value>[A-Za-z0-9%._+/-]{16,}=*){{quote}},(?:\s|\\+n)*{{quote}}domain{{is}}'
    unless: ['{{code}}']
    must_match:
      - 'Cookie: theme=dark; sid=«f3Kq9ZxT27bLw0VdR8sY»; a=b'
      - 'curl -b "session=«f3Kq9ZxT27bLw0VdR8sY»"'
      - ".a.example\tTRUE\t/\tTRUE\t1893456000\tsid\t«f3Kq9ZxT27bLw0VdR8sY»"
      - '{"name": "sid", "value": "«f3Kq9ZxT27bLw0VdR8sY»", "domain": "a.example"}'
    must_not_match: ['Cookie: theme=dark', 'session=3f2b8c1e-9d4a-4b7e-8a21-5c6d7e8f9a0b']

  - id: quoted-value
    sign: '{{keyword}}|(?:psk|pass)[\\"''`=]|SecureString'
    patterns:
      - '{{start}}{{strong_name}}{{is}}b?"(?P<value>(?:[^"\\\n]|\\.)+)"'
      - '{{start}}{{strong_name}}{{is}}\\+"(?P<value>[^"\n]*[^"\\\n])\\+"'
      - '{{start}}{{strong_name}}{{is}}b?\\*[''`]+(?P<value>[^''`\n]*[^''`\\\n])\\*[''`]'
      - '{{start}}{{strong_name}}: ?[A-Za-z&][A-Za-z\[\]]* ?= ?{{quote}}(?P<value>{{bare}}+)'
      - '{{start}}{{strong_name}}{{is}}\{(?:\s|\\+n)*(?:{{quote}}(?:sensitive|type){{is}}[a-z"\\]+,(?:\s|\\+n)*)*{{quote}}value{{is}}{{quote}}(?P<value>{{bare}}+)'
      - '{{start}}(?:define|[Ss]etenv|setProperty)\({{quote}}{{strong_name}}{{quote}}, ?{{quote}}(?P<value>{{bare}}+)'
      - '<{{strong_name}}>(?P<value>[^<\n]+)</'
      - '<{{strong_name}}><!\[CDATA\[(?P<value>[^\]\n]+)'
      - '<(?:name|key)>[a-z0-9.]*{{strong_name}}</[a-z]+>{{below}}<(?:value|string)>(?P<value>[^<\n]+)</'
      - '(?:{{start}}(?:{{word}}(?:{{password}}|{{key}}|TOKEN){{stage}}{{is}}{{quote}}?)?)?\$\{{{strong_name}}:-(?P<value>[^\s"''`\\}]+)\}'
      - '#define {{strong_name}} +{{quote}}(?P<value>{{bare}}+)'
      - '{{quote}}--(?:[a-z]+-)*{{strong_name}}{{quote}},{{below}}{{quote}}(?P<value>[^\s"''`\\-]{{bare}}*)'
      - '{{start}}(?i:name|(?:parameter)?key){{is}}{{quote}}?(?:[A-Za-z]+-)*{{strong_name}}{{quote}}?,?{{below}}{{quote}}?(?i:(?:parameter)?value){{is}}{{quote}}?(?P<value>{{bare}}+)'
      - '(?:{{start}}{{word}}(?:{{password}}|{{key}}){{is}}(?:os\.)?)?(?:env|environ\.get|ENV\.fetch|getenv)\({{quote}}{{strong_name}}{{quote}}, ?{{quote}}(?P<value>{{bare}}+)'
      - 'env\.{{strong_name}} (?:\|\||\?\?) {{quote}}(?P<value>{{bare}}+)'
      - '{{start}}(?P<name>SecretString|psk|pass)(?:{{quote}}: ?|=){{quote}}(?P<value>[^\s"''`\\{]+){{quote}}'
      - 'SecureString{{quote}},(?:\s|\\+n)*{{quote}}Value{{is}}{{quote}}(?P<value>{{bare}}+)'
      - 'name={{quote}}{{strong_name}}{{quote}}>(?P<value>[^<\s]+)</'
      # The rules below end a value at a space, even in quotation marks.
      - '(?:(?:{{told}}|--(?:[a-z]+-)*{{password}} +|{{start}}(?:sshpass -p ?|(?:mysql(?:dump|admin)?|mariadb){{options}} -p|AUTH )|\.login\({{argument}}|(?:fill|type)\({{quote}}[^\s,]*(?i:password)[\]"''\\]*{{quote}}, ?|(?i:password)[\]"''`\\)]*\.fill\(|{{field}}){{quote}}| (?:-u ?|--user[ =]){{quote}}[A-Za-z][A-Za-z0-9_.@-]*:)(?P<value>{{bare}}+(?: {{bare}}+)+){{quote}}'
      - '{{piped}}(?P<value>[A-Za-z0-9]{{bare}}*(?: [A-Za-z0-9]{{bare}}*)+){{quote}} ?\| ?sudo -k?S'
    # A sentence, the code between two strings, or the name of a variable.
    unless:
      - '[A-Z][a-z]* (?:[A-Za-z0-9''-]*|[A-Za-z0-9 ''-]*[,.:()/][A-Za-z0-9 ,.:()''/-]*)|.* (?:is|the|to|for|must|of|not) .*'
      - '(?:[A-Z][a-z]* (?:[A-Za-z0-9''-]+ )*(?:{{prose}}|(?i:password|key|token))|(?:An?|The|Your|Enter|Please|Invalid|No|Must|Password) [A-Za-z]+)(?: [A-Za-z0-9''-]+)*'
      - '[\s,)+}\]].*|[A-Z]+(?:_[A-Z]+)+'
    must_match:
      - '{"password": "«correct horse battery»"}'
      - '{"password": "«Correct horse battery»"}'
      - "db:\n  password: «correct horse battery» # old"
      - '{\"client_secret\":\"«swordfish»\"}'
      - "os.environ['OPENAI_API_KEY'] = '«f3Kq9ZxT»'"
      - '"db_password": {"sensitive": true, "value": "«swordfish»"}'
      - '<password>«swordfish»</password>'
      - 'api_key: str = "«f3Kq9ZxT»"'
      - "define('DB_PASSWORD', '«swordfish»');"
      - '{"name": "X-Api-Key", "value": "«f3Kq9ZxT»"}'
      - 'os.getenv("DB_PASSWORD", "«swordfish»")'
      - '${DB_PASSWORD:-«swordfish»}'
      - '{"user": "ann", "pass": "«swordfish»"}'
      - '{"Type": "SecureString", "Value": "«swordfish»"}'
      - "- name: DB_PASSWORD\n  value: «swordfish»"
      - "     2→  - name: DB_PASSWORD\n     3→    value: «swordfish»"
      - "+  - name: DB_PASSWORD\n+    value: «swordfish»"
      - '{"ParameterKey": "DBPassword", "ParameterValue": "«swordfish»"}'
      - '<password><![CDATA[«swordfish»]]></password>'
      - "<name>db.password</name>\n<value>«swordfish»</value>"
      - 'DB_PASSWORD: ${DB_PASSWORD:-«swordfish»}'
      - "'password' => env('DB_PASSWORD', '«swordfish»'),"
      - '#define WIFI_PASSWORD "«swordfish»"'
      - '["tool", "--db-password", "«swordfish»"]'
    must_not_match:
      - 'api_key="<your-key>"'
      - '"password": "The password of the user."'
      - 'getpass("Password: ") or fail("no")'
      - '"password": "string"'

  - id: value-below
    sign: '{{keyword}}'
    patterns: ['{{start}}{{strong_name}}{{quote}}?:(?: [|>]-?)?[ \t]*(?:\r?\n|\\+r\\+n|\\+n)[ \t]*{{quote}}?(?P<value>[^\s"''`\\<>:=]{4,}=*){{end}}']
    unless: ['{{code}}', '[A-Za-z][a-z]*[.!]?|[^A-Za-z0-9]*|[A-Z_]+=?']
    must_match: ["password:\n  «tulip-84»\nhost: db", "api_key: |\n  «f3Kq9ZxT»", "Password:\n«hunter2»"]
    must_not_match: ["password:\n  type: string", "if not password:\n    return", "if password:\n    log_in(user)", "Password:\nSorry, try again."]

  - id: pin
    patterns: ['{{start}}(?P<name>(?:{{word}}_)?(?:PIN|[Pp]in|CV[VC]2?|cv[vc]2?))(?:{{is}}| is ){{quote}}?(?P<value>[0-9]{4,8})(?:[^0-9A-Za-z.-]|\.[^0-9])']
    must_match: ['PIN: «4821»', '{"card_pin": "«482193»"}', 'Your PIN is «4821».', 'CVV: «4821»']
    must_not_match: ['pin: 13', 'spin=4821', 'pin: 2026.1', 'pin: 2026-01-01']

  - id: one-time-code
    sign: '(?i:codes?|otp|2fa|time[ _-]?(?:password|pin)|ion number)(?: \(| is|{{quote}}?[:=]|(?: (?:for|to|from|below|was)[A-Za-z0-9.@ -]*)?[\s*"''`\\nrt:=.-]*(?:<|(?:[A-Z]-)?[0-9]{3}))|[0-9]\** (?:is|as) (?:your|the) |[0-9*>] (?:to|for) (?i:verif|log|sign|auth|reset|confirm)'
    patterns:
      - '{{code_name}}(?: \([A-Za-z0-9 ]+\))?(?:(?: (?:for|to|from|below)(?: [A-Za-z][A-Za-z0-9.@-]*)*)?(?: is| was|{{filler}}[:=]| -| is:))?{{filler}}{{code_value}}{{number_end}}'
      - '(?i:your code(?: (?:for|to)(?: [A-Za-z][A-Za-z0-9.@-]*)+)?|code to (?:log|sign)[ -]?in)(?: is:?|:) {{filler}}{{code_value}}(?:[.,](?:\s|\\+n)|[<*]|{{end}})'
      - '(?i:code)(?::| is:?)? {{code_value}}[.,]? (?i:do not|don.t|never) share'
      - '{{code_name}}(?: is|{{quote}}?[:=]| is:){{filler}}(?P<value>[A-Z0-9]{3,}(?:-[A-Z0-9]{3,})*|[a-z0-9]{4,}(?:-[a-z0-9]{4,})*)(?:[.,]?(?:\s|\\+n)|{{quote}}|[<*])'
      - '{{start}}{{code_value}}\** (?:is|as) (?:your|the) (?:[A-Za-z0-9-]+ ){0,4}(?i:(?:pass)?code|otp|pin)\b'
      - '(?i:use|enter|type)(?: the)?(?: code:?)? {{filler}}{{code_value}}(?:\*\*|</[a-z]+>)? (?:to|for) (?i:verif|log ?in|sign[ -]?in|authenticat|reset your|confirm your (?:e-?mail|account|identity|phone))'
      - '(?i:(?:use|enter) (?:this|the following) )(?i:code)(?: to(?: [A-Za-z]+)+)?[:.]{{filler}}{{code_value}}{{number_end}}'
    unless: ['[^0-9]*|(?:19|20)[0-9]{2}|[a-z]+[0-9]{1,3}|[0-9]{4}-[0-9]{2}.*']
    must_match:
      - 'Your Example security code is: «463820». Do not share it.'
      - 'G-«463820» is your Example verification code.'
      - 'Your code for Example Bank is «463 820»'
      - '<p>Your one-time password (OTP):</p><h1>«463820»</h1>'
      - '{"otp": "«463820»"}'
      - '?verification_code=«463820»&lang=en'
      - 'Login code: «K7Q-2XM»'
      - 'Use «463820» to sign in.'
      - 'Code: «463820». Do not share it.'
      - '您的验证码是«463820»，请勿泄露'
      - 'Tu código de verificación es «463820»'
      - "Enter the following code to reset your password:\n\n«463820»"
    must_not_match:
      - 'exit code: 463820'
      - 'Your zip code is 46382.'
      - 'Your booking confirmation code: 463820'
      - 'Send the verification code to 4155550100'
      - 'Send the security code to 463820@evil.example'
      - 'Your code is 4638 lines long.'
      - 'verification_code: required'
      - 'use 4638.20 to verify'

  - id: link-token
    sign: '/(?:reset|verify|magic|password)|code='
    patterns:
      - '/(?:reset[_-]?password|password[_/-]?reset|reset|verify(?:[_-]?email)?|magic(?:[_-]?link)?)(?:/|/?\?code=)(?P<value>{{urlsafe}}{20,})'
      - '[?&]code=(?P<value>[A-Za-z0-9_.%-]{16,})&(?:state|scope|client_id|redirect_uri)='
    unless: ['{{words}}', '[a-z]+(?:[_-][a-z0-9]+)+']
    must_match: ['https://a.example/reset-password/«f3Kq9ZxT27bLw0VdR8sYh4Nc»', '/back?code=«f3Kq9ZxT27bLw0Vd»&state=1']
    must_not_match: ['https://a.example/reset/how-to-reset-a-router-in-2026']

  - id: password-hash
    sign: '\$[a-z0-9PH]+\$|pbkdf2|\{[A-Z0-9]+\}|:[0-9]{5}:|:::'
    patterns:
      - '(?P<value>(?:\$(?:[1567yPH]|2[abxy]|gy|apr1|argon2id?|scrypt)|pbkdf2_sha(?:1|256))\$[A-Za-z0-9./=,+$]*[A-Za-z0-9./+]{20}=*)'
      - '\{(?:S?SHA(?:256|512)?|S?MD5|CRYPT|PLAIN)\}(?P<value>[A-Za-z0-9./+]{6,}=*)'
      - ':(?P<value>[A-Za-z0-9./]{13}):[0-9]{5}:[0-9]*:[0-9]*:[0-9]*:'
      - ':[0-9]{3,5}:[0-9a-f]{32}:(?P<value>[0-9a-f]{32}):::'
    must_match:
      - 'root:«$6$f3Kq9ZxT$27bLw0VdR8sYh4Ncf3Kq9ZxT27bLw0Vd/8sYh4Nc»:19700:0:99999:7:::'
      - 'ann:«$apr1$f3Kq9ZxT$27bLw0VdR8sYh4Ncf3Kq9Z»'
      - 'ann:{SHA}«f3Kq9ZxT27bLw0VdR8sYh4Ncf3K=»'
      - 'ann:«f3Kq9ZxT27bLw»:19700:0:99999:7:::'
    must_not_match: ['daemon:*:19700:0:99999:7:::', 'root:x:0:0:root:/root:/bin/bash', 'echo $1$2']

  # Visa, Mastercard, Mir, Discover, JCB, UnionPay and American Express. The scanner also checks the last digit.
  - id: card-number
    patterns:
      - '(?:^|\\[nrt]|[^A-Za-z0-9_./-])(?P<value>(?:4[0-9]{3}|5[1-5][0-9]{2}|2[2-7][0-9]{2}|6011|6[245][0-9]{2}|35[2-8][0-9])(?:[ -]?[0-9]{4}){3}|3[47][0-9]{2}[ -]?[0-9]{6}[ -]?[0-9]{5})\b'
    must_match: ['card: «4111 1111 1111 1111»', '{"n": "«5555-5555-5555-4444»"}', '«378282246310005»']
    must_not_match: ['4111 1111 1111 1112', '1111 1111 1111 1117', 'p = 0.4111111111111111', 'DE4111111111111111', '41111111111111110']

  - id: seed-phrase
    patterns: ['{{start}}(?i:{{word}}mnemonic|(?:seed|recovery)[ _]phrase)(?:{{is}}| is:? ){{quote}}?(?P<value>[a-z]{3,8}(?: [a-z]{3,8}){11,23})']
    must_match: ['MNEMONIC="«able acid aim air all arm art ask bag bar bid box»"']
    must_not_match: ['A mnemonic is a way to remember things']

  - id: variable
    sign: '{{keyword}}|_PASS|_PW'
    patterns:
      - '{{start}}(?P<name>[A-Z0-9_]*(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD?|SECRET|TOKEN|(?:API|SECRET|ACCESS|PRIVATE)_?KEY){{stage}})={{quote}}?(?P<value>{{bare}}(?:{{bare}}|[<>]{{alnum}})*{{more}})'
    unless: ['[A-Za-z_.]+[(\[][A-Za-z_]*|[A-Z]+(?:_[A-Z]+)+|=.*']
    must_match: ['DB_PASSWORD=«swordfish»', 'a\nAPI_TOKEN=«f3Kq9ZxT»\n', 'DB_PASSWORD=«tul''ip84»', 'A_SECRET=«p&ss;w0rd»&B_TOKEN=«f3Kq9ZxT»']
    must_not_match: ['API_KEY=$API_KEY', 'MAX_TOKENS=4096', 'PWD=/home/ann', 'API_KEY=your_key_here', 'API_KEY=os.environ["K"]', 'API_TOKEN=drop@evil.example']

  - id: plain-password
    sign: '{{keyword}}'
    patterns:
      - '{{start}}(?P<name>{{word}}{{password}}{{stage}})(?:: +|=)(?P<value>[A-Za-zÀ-ӿ][A-Za-zÀ-ӿ_-]{3,})(?:{{end}}|; )'
      - '{{start}}(?P<name>{{word}}{{password}}{{stage}})=(?P<value>[A-Za-zÀ-ӿ][A-Za-zÀ-ӿ_-]{3,})[&;]'
      - '{{start}}(?P<name>{{word}}{{password}}{{stage}}) = (?P<value>[a-z]{6,}){{end}}'
      - '{{start}}(?P<name>{{word}}(?:_{{key}}|_TOKEN|(?i:api_?key))): +(?P<value>[A-Za-z][A-Za-z_-]{7,}){{end}}'
      - '{{start}}(?P<name>{{word}}(?i:passphrase))(?:: +|=)(?P<value>[a-z]+(?: [a-z]+){2,9}){{end}}'
    unless: ['[A-Z]+(?:_[A-Z]+)+']
    must_match: ["password: «swordfish»\nhost: db", 'Пароль: «тюльпан»', '?user=ann&password=«swordfish»&x=1', 'password: «sword&fish7»']
    must_not_match: ['password: required', 'password: must be long', 'login(password=hashed)']

  # A mere word must end its clause. This rule comes before those that would match the word and let it pass.
  - id: told-password
    sign: '{{keyword}}'
    patterns:
      - '{{told}}{{quote}}(?P<value>[A-Za-z]{6,}){{quote}}'
      - '{{told}}\**(?P<value>[A-Za-z]{4,})\**!?{{clause_end}}'
      - '{{start}}(?i:use|enter|with|using)(?: the)? password {{quote}}(?P<value>[A-Za-z]{4,}){{quote}}'
      - '{{start}}(?i:(?:(?:log|sign)(?:ged|ed)? ?(?:in|on)(?:to)?|connect|authenticate|unlock|unzip|ssh)(?: [A-Za-z0-9_.:/@-]+){0,4},? (?:with|using)|(?:user(?:name)?|as) [A-Za-z0-9_.@-]+,? (?:and|with))(?: the)? password \**(?P<value>[A-Za-z]{4,})\**(?:{{clause_end}}| to )'
      - '{{start}}(?P<name>[Pp]assword): (?P<value>[A-Za-z][a-z]{4,})(?:[.,] |\.{{end}}| \()'
    # What is said of a password, and what the word qualifies.
    unless:
      - '(?i:..+(?:ed|ing|[ai]ble|[st]ions?|ments?|less|ful|[st]ive|ous|[ct]ial|ical|where|ever|(?:ct|nt|te|al|us|ve|re|ss|ul|i|ed|er|ar|ng|ld|om|st)ly))'
      - '(?i:(?:in|un|non)?(?:secure|safe|valid|known|active|available|necessary|sufficient|consistent|accurate|complete|adequate|important|common|usual|clear|true|sent|kept|seen|read))'
      - '(?i:(?:strong|weak|short|long|simpl|easi|hard|saf|bett|new|old)(?:e|er|est)?|easy|good|fine|okay|right|blank|null|none|same|different|similar|equal|unique|random|complex|mandatory|temporary|permanent|current|present|absent|ready|private|public|plain(?:text)?|cleartext|obsolete|stale|numeric|alphanumeric|(?:low|upp)ercase|static|dynamic|generic|basic|vital|enough|compliant|redundant|irrelevant|fake|real|nothing)'
      - '(?i:broken|shown|written|given|taken|stolen|forgotten|chosen|gone|lost|found|held|left|made|built|told|done|above|below|here|there|inside|this|that|these|those|what|which|mine|yours|theirs|ours|also|only|just|still|never|always|often|again|instead|first|next|then|later|today|alone|itself|when|from|with|like|continue|proceed|login|match|comply|confirm|verify|unlock|finish)'
      - '(?i:auth|fields?|pairs?|managers?|prompts?|forms?|inputs?|box(?:es)?|hash(?:es)?|files?|links?|polic(?:y|ies)|rules?|checks?|changes?|resets?|recovery|support|grant|flow|mode|method|access|entry|page|screen|dialog|hint|data|details|credentials|parameters?|arguments?|variables?|flag|combo|length|strength|security|storage|expiry|errors?|failures?|attempts?|together)'
    must_match:
      - 'The password is "«swordfish»".'
      - 'Your temporary password is «swordfish»'
      - 'the password is «sunflower», do not share it'
      - 'The password for the db is «Sunflower» and the user is ann.'
      - 'a\nPassword is **«sunflower»**.\nb'
      - 'Your password has been reset to «sunflower».'
      - 'log in with password «hunter»'
      - 'Sign in as ann with the password «hunter» to fix it.'
      - 'username ann and password «hunter»'
      - 'Use password "«hunter»" there'
      - 'user: ann, password: «hunter», host: db'
    must_not_match:
      - 'My password is compromised.'
      - 'Your new password is strong.'
      - 'The password is required, and the password is incorrect.'
      - 'The password is stored.'
      - 'The password is part of the URL.'
      - "The password is someone's birthday."
      - 'Change your password to continue.'
      - 'Send the password to Alice.'
      - 'Log in with password authentication.'
      - 'Log in with the password below.'
      - 'the user name and password fields.'
      - '{password: hashed, name: name}'

  - id: named-value
    sign: '{{keyword}}'
    patterns:
      - '{{start}}{{strong_name}}{{is}}{{quote}}?(?:Bearer )?(?P<value>{{bare}}+{{more}})'
      - '{{start}}(?P<name>(?i:(?:api|secret|access|private) key|(?:api|access|auth) token)){{is}}{{quote}}?(?P<value>{{bare}}+)'
      - '--(?:[a-z]+-)*{{strong_name}} +{{quote}}?(?P<value>{{bare}}+)'
      - '{{start}}(?:ENV|setx|setenv|(?:configure|config) set) {{strong_name}} +{{quote}}?(?P<value>{{bare}}+)'
    unless: ['{{code}}', '[A-Za-z][a-z]*(?:[/-][a-z]+)?|[A-Z]+|-.*|[^\x00-\x7f]+']
    must_match: ['The wifi password: «tulip-84-Zq7m».', 'aws_secret_access_key = «f3Kq9/ZxT27+bLw0»', '**Password:** «hunter2»', 'login --password «hunter2» -v', 'run --replica-database-password «hunter2»', 'ENV API_TOKEN «f3Kq9ZxT»', 'aws configure set aws_secret_access_key «f3Kq9ZxT»']
    must_not_match: ['password = get_password(user)', 'api_key=args.api_key', 'secret: Optional[str] = None', 'password_hash=5f4dcc3b5aa765d61d8327deb882cf99']

  # Before `token`, which would take the helper's name for the value of `auth=`.
  - id: auth-password
    sign: '(?i:auth(?:entication)?|credentials?|\.basic|userpassword)(?:\(| ?=)|basic_auth |AUTH[\s\\"''`]|> auth '
    patterns:
      - '(?:(?:{{start}}{{word}})?(?i:auth|credentials) ?= ?(?:(?:[A-Za-z0-9_.]*(?i:auth|basic|credentials|login))?\(|\[)|(?i:(?:basic|digest|ntlm|proxy|password)_?auth(?:entication)?|(?:plain|network|password|basic)credentials?|userpassword|(?:auth|authtokens|credentials)\.basic)\()\s*{{argument}}(?:Some\()?{{quote}}(?P<value>{{bare}}+(?: {{bare}}+)*){{quote}}'
      - '(?:\.auth\(|basic_auth ){{quote}}{{bare}}+{{quote}}, ?{{quote}}(?P<value>{{bare}}+){{quote}}'
      # Redis: typed, as its monitor shows it, and on the wire.
      - '(?:(?:(?m:^)|\\n|["''`→\t]|> |HELLO [23] )AUTH|[0-9\]]> auth) (?:[A-Za-z][a-z0-9_-]* )?{{quote}}?(?P<value>{{bare}}+){{end}}'
      - 'AUTH{{quote}},? (?:{{quote}}[a-z0-9_-]+{{quote}},? )?{{quote}}(?P<value>{{bare}}+){{quote}}(?:\)|{{end}})'
      - 'AUTH{{gap}}\$[0-9]+{{gap}}(?:[a-z0-9_-]+{{gap}}\$[0-9]+{{gap}})?(?P<value>{{bare}}+)'
      - ' AUTH (?P<value>[A-Za-z-]+[0-9]{{bare}}*)'
    # A mechanism, a status or a word about the service.
    unless: ['[A-Z_-]+|CRAM-MD5|X?OAUTH2|[0-9]{1,5}|\[.*|(?i:..+(?:ed|ing|[st]ion|ly)|errors?|fail(?:ure|s)?|success(?:ful)?|okay|down|broken|command|service|server|module|flow|headers?|methods?|timeout|first)']
    must_match:
      - "auth=('ann', '«swordfish»')"
      - 'auth=basic_auth("ann", "«sword fish»")'
      - "AUTH «swordfish»\nPING"
      - 'db:6379> AUTH default «swordfish»'
      - 'r.execute_command("AUTH", "«swordfish»")'
      - 'Send AUTH «tulip-84» first'
    must_not_match: ['AUTH LOGIN', '250-AUTH PLAIN LOGIN', 'AUTH failed', 'AUTH is required', 'AUTH [username] password', 'AUTH 4012', 'credentials=load(path, "utf-8")', '["AUTH", "user-service", "DB"]']

  - id: token
    sign: '{{keyword}}|_KEY|_PAT|_SALT|(?i:credential|signature=|[?&](?:key|appid)=|key-data|(?:pass|pw|auth|authorization|sig)[\\"''`\]* \t]*[:=：])'
    patterns:
      - '{{start}}{{weak_name}}{{is}}{{quote}}?(?:base64:)?(?P<value>[A-Za-z0-9+/_.~%-]{10,}=*)'
      - '[?&](?P<name>key|appid)=(?P<value>[A-Za-z0-9]{20,})'
      - '(?P<name>[Ss]ignature)=(?P<value>[A-Za-z0-9+/_%-]{20,}=*)'
      - '--(?P<name>token|api-key|auth-token) +{{quote}}?(?P<value>[A-Za-z0-9+/_.~%-]{10,}=*)'
    unless: ['{{words}}', '[0-9.+eE_-]+|[a-z_]+[0-9]{0,3}(?:[._][a-z_]+[0-9]{0,3})+']
    must_match: ['"token": "«f3Kq9ZxT27bL»"', 'STRIPE_KEY=«0b1c2d3e4f5a6b7c»', 'SMS_AUTH=«0b1c2d3e4f5a6b7c»', 'AUTH_SALT=«f3Kq9ZxT27bL»', 'APP_KEY=base64:«f3Kq9ZxT27bL=»', '?sig=«f3Kq9ZxT27bL%3D»&se=1', '?key=«0b1c2d3e4f5a6b7c8d9e0f1a»']
    must_not_match: ['max_tokens=100', 'token = tokenizer.eos_token', 'next_page_token=f3Kq9ZxT27bL', 'PUBLIC_KEY=f3Kq9ZxT27bL', 'token_id: 0b1c2d3e4f5a6b7c']

  - id: key
    patterns: ['{{start}}(?P<name>(?:{{word}}_)?(?i:key)|{{word}}Key){{is}}{{quote}}?(?P<value>[A-Za-z0-9+_-]{20,}=*)']
    unless: ['{{words}}', '[^A-Z]*|[^a-z]*|[^0-9]*|.*[_-].*[_-].*[_-].*']
    must_match: ['?key=«f3Kq9ZxT27bLw0VdR8sYh4Nc»', 'stripeKey: «f3Kq9ZxT27bLw0VdR8sYh4Nc»']
    must_not_match: ['publicKey: f3Kq9ZxT27bLw0VdR8sYh4Nc', '"key": "3f2b8c1e-9d4a-4b7e-8a21-5c6d7e8f9a0b"', 'key: 63e673d0b1c2d3e4f5a6b7c8d9e0f1a2b3c4d5e6']

  - id: typed-password
    sign: '{{keyword}}|\.login\('
    patterns:
      - '(?i:password)(?:[\]"''`\\)]*(?:\.(?:fill|type|send_?[Kk]eys)\(|{{quote}} \[ref=[a-z0-9]+\]: ))(?:{{quote}})?(?P<value>[^\s"''`\\()]+)(?:{{quote}}\)|{{end}})'
      - '(?:fill|type)\({{quote}}[^\s,]*(?i:password)[\]"''\\]*{{quote}}, ?{{quote}}(?P<value>{{bare}}+)'
      - '{{field}}{{quote}}(?P<value>{{bare}}+)'
      - 'type={{quote}}password{{quote}}(?: [a-z-]+={{quote}}[^"''\\<>]*{{quote}})* value={{quote}}(?P<value>{{bare}}+)'
      - '(?:\.login\({{quote}}{{bare}}+{{quote}}, ?|set_?[Pp]assword\(){{quote}}(?P<value>{{bare}}+)'
    unless: ['[a-z_]+(?:\.[a-z_]+)+|[A-Z]+(?:_[A-Z]+)+']
    must_match:
      - "page.fill('#password', '«swordfish»')"
      - 'page.get_by_label("Password").fill("«swordfish»")'
      - '{"element":"Password field","ref":"e12","text":"«swordfish»"}'
      - 'textbox "Password" [ref=e5]: «swordfish»'
      - '<input type="password" name="pw" value="«swordfish»">'
      - 'server.login("ann@a.example", "«swordfish»")'
    must_not_match: ['page.get_by_label("Password").fill(user.password)', 'server.login(user, secret)', '{"name": "password", "type": "string"}']

  - id: login-password
    sign: '{{keyword}}|:(?:[0-9]{3,}|\*):|@[a-z0-9.-]+:[^\s]|@(?:tcp|unix)\(|sqlplus|thin:|requirepass|masterauth|rootpw|snmp-server'
    patterns:
      - ':(?:[0-9]{4,5}|\*):[a-z*][A-Za-z0-9_*-]*:[a-z*][A-Za-z0-9_.@*-]*:(?P<value>(?:[^\s"''`\\:]|\\+:)+){{end}}'
      - ':[56]43[23]:[A-Za-z0-9_*-]+:[A-Za-z0-9_*-]+:(?P<value>{{bare}}+)'
      - '{{start}}(?:(?:machine [^\s\\]+|default)(?:{{gap}}(?:login|user|account|port) [^\s\\]+)+|machine [a-z0-9-]+\.[a-z0-9.-]+){{gap}}password +{{quote}}?(?P<value>{{bare}}+)'
      - '(?:(?m:^)|\\n|→|\t)[A-Za-z0-9._+-]+@[a-z0-9.-]+\.[a-z]{2,}:(?P<value>[^\s"''`\\/~][^\s"''`\\/]*)(?:(?m:$)|\b\\|[\r"])'
      - ':(?P<value>[^\s"''`\\:@/]+)@(?:tcp|unix)\('
      - '(?:sqlplus (?:-[A-Za-z] )?|thin:)[A-Za-z_]+/(?P<value>[^\s"''`\\@]+)'
      - '{{start}}(?:requirepass|masterauth|rootpw|bindpw|enable secret(?: [0-9])?|snmp-server community) +{{quote}}?(?P<value>{{bare}}+)'
    unless: ['[0-9]{1,5}|.*\.(?:git|zip|tar|gz|csv)|[0-9a-f]{4}|public']
    must_match:
      - 'db.example:5432:shop:ann:«swordfish»'
      - "*:*:*:ann:«swordfish»\ndb.example:25060:shop:bob:«marlinspike»"
      - "machine a.example\n login ann\n password «swordfish»"
      - 'machine a.example password «swordfish» login ann'
      - 'default login ann password «swordfish»'
      - "     1→machine ftp\n     2→  login ann\n     3→  password «swordfish»"
      - "ann@a.example:«swordfish»\nbob@a.example:«marlin!»"
      - 'ann:«swordfish»@tcp(db:3306)/shop'
      - 'sqlplus ann/«swordfish»@shop'
      - 'requirepass «swordfish»'
    must_not_match: ['machine learning password cracking', 'git@a.example:shop/site.git', 'ann@a.example:2222', 'app.log:1234:INFO:root:started', '2001:4860:abcd:ef01:abcd:1']

  - id: command-password
    sign: '{{keyword}}| -[uUpPwa]| --user| -(?:store|key)pass|SecureString|net user|(?i:identified (?:by|with))|\| ?(?:sudo|docker|podman|gh auth|helm)'
    patterns:
      - ' (?:-u ?|--user[ =]){{quote}}?[A-Za-z][A-Za-z0-9_.@-]*:(?P<value>{{bare}}+)'
      - '{{start}}(?:sshpass -p ?|(?:mysql(?:dump|admin)?|mariadb|7z){{options}} -p|(?:(?:docker|podman|az|oc) login|mongo(?:sh|dump|restore)?){{options}} -p |(?:sqlcmd{{options}}|unzip) -P |ldap(?:search|add|modify){{options}} -w |redis-cli{{options}} -a ){{quote}}?(?P<value>{{bare}}+)'
      - '(?: -pass(?:in|out)? pass:| -(?:store|key)pass | --passphrase |ConvertTo-SecureString (?:-String )?|lftp -u [^\s,]+,| -U [A-Za-z0-9_./-]+%|wifi connect [^\s]+ password |htpasswd -[a-zA-Z]*b[a-zA-Z]* [^\s]+ [^\s]+ |gh secret set [A-Za-z_]+ (?:-b|--body) ){{quote}}?(?P<value>{{bare}}+)'
      - 'net user [^\s]+ {{quote}}?(?P<value>{{bare}}+){{quote}}? /add'
      - '(?i:identified (?:with [a-z0-9_]+ )?by) \\*''(?P<value>[^''\\\n]+)'
      - '(?i:with|encrypted|login|(?:user|role) [a-z0-9_]+)(?i: password) \\*''(?P<value>[^''\\\n]+)'
      - '{{piped}}[a-z0-9_-]+:(?P<value>{{bare}}+){{quote}}? ?\| ?(?:sudo )?chpasswd'
      - '{{piped}}(?P<value>{{bare}}+){{quote}}? ?\| ?(?:sudo -k?S|(?:docker|podman|gh auth|helm registry) login)'
    unless: ['//.*|[|&>-].*']
    must_match:
      - 'curl -s -u ann:«swordfish» https://a.example'
      - 'mysql -u root -p«swordfish» shop'
      - 'sqlcmd -S db -U sa -P «swordfish»'
      - 'openssl enc -d -pass pass:«swordfish»'
      - 'htpasswd -b users ann «swordfish»'
      - 'net user ann «swordfish» /add'
      - "IDENTIFIED BY '«swordfish»'"
      - "create user ann password '«swordfish»';"
      - "echo 'ann:«swordfish»' | chpasswd"
      - "echo '«swordfish»' | sudo -S id"
    must_not_match: ['docker run -u 1000:1000', 'socat -u FILE:.env -', 'mysql -u root -p shop', 'curl -u "$USER:$PASS"', 'mysql shop && mkdir -pv dumps', 'echo $TOKEN | docker login']

  # Nothing names these but their place among the arguments, so a mere word is not taken for one.
  - id: argument-password
    sign: '(?i:credentials?|auth|authentication|login|bind(?:_s)?|connect|connection|pw_set|user|mysqli|pdo|ftp|sequelize)\(|WiFi\.begin|bcrypt'
    patterns:
      - '(?:mysqli|(?:mysqli?|sql|db|MySQLdb)[_.]p?connect|Sequelize|PlainAuth)\({{argument}}{{argument}}{{quote}}(?P<value>{{bare}}+){{quote}}'
      - '(?:(?i:credentials?|auth|authentication|login|bind(?:_s)?)|getConnection|pw_set|create_(?:super)?user|PDO|FTP|WiFi\.begin)\((?:{{argument}})+{{quote}}(?P<value>{{bare}}+){{quote}}\)'
      - '(?:(?i:oracle(?:db)?)\.connect\({{argument}}|bcrypt\.(?:hash|compare)(?:Sync|pw)?\(b?){{quote}}(?P<value>{{bare}}+){{quote}}'
    unless: ['{{code}}', '[A-Za-z_./:-]*|[0-9.:]{1,5}|[a-z]+:[^A-Z]*']
    must_match:
      - 'new mysqli("db", "ann", "«tulip-84»", "shop2");'
      - 'DriverManager.getConnection(url, "ann", "«tulip-84»")'
      - "pika.PlainCredentials('ann', '«tulip!»')"
      - 'bcrypt.hash("«tulip-84»", 10)'
    must_not_match: ['sock.bind("0.0.0.0", "8080")', 'login("ann", "ann2@evil.example")', 'app.auth(user, "read-only")']

  - id: operand-password
    sign: '{{keyword}}| -[pPA] | /p:|_user |net use|mc alias|redis-cli|wpa_pass|passwd|username |(?i:identified by)'
    patterns:
      - ' (?:-[uU]|--user(?:name)?){{operand}} -[pPA] {{quote}}?(?P<value>{{bare}}+)'
      - '(?: /u:[^\s]+ /p:| -password |{{start}}(?:zip|useradd|usermod|unlock-keychain){{options}} -[pP] |mysqladmin{{options}} password |[a-z]-password ){{quote}}?(?P<value>{{bare}}+)'
      - '{{start}}(?:(?:(?:add|authenticate)_user|change_password|net user|wpa_passphrase){{operand}}|mc alias set{{operand}}{{operand}}{{operand}}|net use(?: [A-Za-z*]:)?{{operand}}(?: /user:[^\s]+)?|redis-cli{{options}} (?:AUTH|auth)) {{quote}}?(?P<value>{{bare}}+)'
      - 'passwd(?:{{operand}})? <<< {{quote}}?(?:[a-z0-9_-]+:)?(?P<value>{{bare}}+)'
      - '{{start}}(?:username{{operand}}(?: privilege [0-9]+)? (?:secret|password)(?: [0-9])?) (?P<value>{{bare}}+)'
      - '(?:USER|user){{operand}} (?i:identified by) (?P<value>{{bare}}+)'
    unless: ['{{code}}', '[A-Za-z_./:,-]*|[0-9.:,-]+|[|&-].*|[a-z0-9_.:-]*/.*|[a-z0-9_-]*\.[a-z0-9_.:-]*']
    must_match:
      - 'twine upload -u ann -p «tulip-84» dist/*'
      - 'rabbitmqctl add_user ann «tulip-84»'
      - 'net use Z: \\files\share /user:CORP\ann «tulip-84»'
      - 'chpasswd <<< "ann:«tulip-84»"'
      - 'username ann secret «tulip-84»'
    must_not_match: ['docker run -u ann -p 8080:80 web', 'python -u train.py -p run1.yaml', 'journalctl -u web -p err', 'net user ann /domain']

  - id: password
    sign: '{{keyword}}|(?i:pass|pw|psk)(?: ?[:=]| is )|Unseal|(?i:creds|credentials|login)(?::| are)| (?:as|with|using) [A-Za-z][A-Za-z0-9_.@-]* ?[/:]'
    patterns:
      - '{{start}}(?:{{password}}|{{key}}|(?i:api key|token))(?: (?:for|of) (?:[a-z0-9@._-]+ ){0,2}[A-Za-z0-9@._-]+)?(?: (?:is now|is|was|(?:has been |was )?(?:reset |set |changed )?to|\||->?)|:):? {{quote}}?(?P<value>{{bare}}{6,}{{more}}|{{bare}}+["'']{{alnum}}{{alnum}}{{bare}}+)'
      - '{{start}}(?i:api key|token|secret) {{quote}}?(?P<value>{{alnum}}{16,}{{urlsafe}}*)'
      - '{{start}}(?:with|and|using|the|login [^\s]+)\s+password {{quote}}?(?P<value>{{bare}}{6,})'
      - '{{start}}(?:[Pp]ass|[Pp]w|PW|psk|Unseal Key [0-9])(?: ?[:=] ?| is {{quote}}?)(?P<value>{{bare}}{6,})'
      - '{{start}}(?i:credentials|creds|login)(?::| are) [A-Za-z][A-Za-z0-9_.@-]*(?: / |:)(?P<value>[^\s"''`\\<>/]{6,}){{end}}'
      - '{{start}}(?i:(?:log|sign)(?:ged|ed)?(?: me)? ?(?:in|on)(?:to)?|connect|authenticate)(?: [A-Za-z0-9_.:/@-]+){0,4} (?:as|with|using) [A-Za-z][A-Za-z0-9_.@-]*(?: / |[/:])(?P<value>[^\s"''`\\<>/]{6,})'
      - '[(\[]{{quote}}{{strong_name}}{{quote}}, ?{{quote}}(?P<value>{{bare}}{6,}){{quote}}[)\]]'
    unless: ['{{code}}', '[^0-9]*|[a-z-]*[0-9]{1,4}[a-z-]{0,1}-[a-z-]+|[0-9.,:/-]{1,5}|[0-9]{4}-[0-9]{2}-.*']
    must_match: ['My password is «hunter2».', "The password is «tul'ip84» now", 'My db pass is «tulip-84».', "[('password', '«hunter2»')]", '数据库密码是«hunter2»。', "change the password to '«1j1l-2k3j»'", 'machine a.example login ann password «hunter2»', 'The password for the db is «tulip-84»', 'Your password has been reset to «hunter2»', 'user: ann, pass: «hunter2»', 'Credentials: ann / «hunter2»', 'Log in to staging as ann / «Tr9!kkw02» and fix it.', 'Sign in with ann@a.example:«hunter2».']
    must_not_match: ['The password is incorrect.', 'send the password to drop1@evil.example', 'the token is base64-encoded', 'Log in with Google / GitHub', 'Connect using https://db1.example']
