# Print args.file_path from a post_tool payload, unless isError is true. Run it with LC_ALL=C.
# Splitting at quotes makes records alternate between structure and strings, in linear time.
BEGIN { RS = "\"" }

in_string {
    in_string = escapes_next_quote($0)
    if (is_path) path = path $0 (in_string ? "\"" : "")
    string = $0
    next
}

{
    if ($0 ~ /^[ \t\r\n]*:/) key[depth] = string
    if (depth == 1 && key[1] == "isError" && $0 ~ /^[ \t\r\n]*:[ \t\r\n]*true/) failed = 1
    is_path = depth == 2 && key[1] == "args" && key[2] == "file_path" && $0 ~ /^[ \t\r\n]*:[ \t\r\n]*$/
    depth += gsub(/[[{]/, "") - gsub(/[]}]/, "")
    in_string = 1
}

END { if (!failed) printf "%s", unescape(path) }

function escapes_next_quote(text,    at, slashes) {
    for (at = length(text); at > 0 && substr(text, at, 1) == "\\"; at--) slashes++
    return slashes % 2
}

function unescape(text,    out, at, letter, code) {
    while ((at = index(text, "\\")) > 0) {
        out = out substr(text, 1, at - 1)
        letter = substr(text, at + 1, 1)
        text = substr(text, at + 2)
        if (letter == "u") {
            code = hex(substr(text, 1, 4))
            text = substr(text, 5)
            if (code >= 55296 && code < 56320) { # The first half of a surrogate pair.
                code = 65536 + (code - 55296) * 1024 + hex(substr(text, 3, 4)) - 56320
                text = substr(text, 7)
            }
            out = out utf8(code)
        } else if ((at = index("bfnrt", letter)) > 0) out = out substr("\b\f\n\r\t", at, 1)
        else out = out letter
    }
    return out text
}

function hex(digits,    at, value) {
    for (at = 1; at <= 4; at++) value = value * 16 + index("123456789abcdef", tolower(substr(digits, at, 1)))
    return value
}

function utf8(code,    tail, room) {
    if (code < 128) return sprintf("%c", code)
    for (room = 64; code >= room; room /= 2) {
        tail = sprintf("%c", 128 + code % 64) tail
        code = int(code / 64)
    }
    return sprintf("%c", 256 - 2 * room + code) tail
}
