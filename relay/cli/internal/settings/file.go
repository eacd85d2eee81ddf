package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	koanftoml "github.com/knadh/koanf/parsers/toml/v2"
	"github.com/knadh/koanf/v2"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/relayd/relayd/relay/internal/tilde"
)

const (
	maxFileBytes  = 1 << 20
	backslashHint = `put a path with backslashes in single quotes, like 'C:\Chromium\chrome.exe'`
)

func fromFile(home, file string) ([]assignment, error) {
	optional := file == ""
	file, err := tilde.Expand(file)
	if err != nil {
		return nil, err
	}
	if optional {
		file = filepath.Join(home, "config.toml")
	}
	text, err := readText(file)
	if optional && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}

	parsed := koanf.New(".")
	if err := parsed.Load(text, koanftoml.Parser()); err != nil {
		return nil, syntaxError(file, text, err)
	}
	lines := text.keyLines()
	names := parsed.Keys()
	slices.SortStableFunc(names, func(a, b string) int { return lines.of(a) - lines.of(b) })
	all := parsed.All()
	var values []assignment
	for _, name := range names {
		if _, empty := all[name].(map[string]any); !empty || !isSection(name) {
			values = append(values, assignment{name, all[name], fmt.Sprintf("%s, line %d", file, lines.of(name))})
		}
	}
	return values, nil
}

func isSection(name string) bool {
	return slices.ContainsFunc(keys, func(k key) bool { return strings.HasPrefix(k.name, name+".") })
}

// document is a file's text, as UTF-8 with \n line ends. It is a koanf.Provider.
type document []byte

func (d document) ReadBytes() ([]byte, error) { return d, nil }

func (document) Read() (map[string]any, error) { return nil, errors.ErrUnsupported }

func readText(path string) (document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB; check that it is the right file", path)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("%s: %w; save it as UTF-8", path, err)
	}
	return document(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))), nil
}

func syntaxError(file string, text document, err error) error {
	var located *toml.DecodeError
	if !errors.As(err, &located) {
		return fmt.Errorf("%s is not valid TOML: %q", file, err.Error())
	}
	number, _ := located.Position()
	lines := strings.Split(string(text), "\n")
	line := lines[min(number, len(lines))-1]
	hint := `write each setting once, like listen = "127.0.0.1:7142" under [server]`
	switch {
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		hint = "save the file as UTF-8"
	case strings.HasPrefix(strings.TrimSpace(line), "```"):
		hint = "remove the Markdown fence around the settings"
	case strings.ContainsAny(line, "“”‘’"):
		hint = "replace the curly quotes with straight ones"
	case strings.Contains(line, "\u00a0"):
		hint = "replace the no-break space with an ordinary one"
	case strings.Contains(line, `\`):
		hint = backslashHint
	}
	// The parser repeats the offending text, which may contain control characters.
	cause := strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return utf8.RuneError
		}
		return r
	}, strings.TrimPrefix(located.Error(), "toml: "))
	return fmt.Errorf("%s, line %d: not valid TOML (%s); %s", file, number, cause, hint)
}

// lineIndex gives the line of each table and key, by its full name.
type lineIndex map[string]int

func (d document) keyLines() lineIndex {
	lines := lineIndex{}
	var parser unstable.Parser
	var table []string
	line, counted := 1, 0
	for parser.Reset(d); parser.NextExpression(); {
		expression := parser.Expression()
		var path []string
		if expression.Kind == unstable.KeyValue {
			path = slices.Clone(table)
		}
		for parts := expression.Key(); parts.Next(); {
			offset := int(parts.Node().Raw.Offset)
			line, counted = line+bytes.Count(d[counted:offset], []byte("\n")), offset
			path = append(path, string(parts.Node().Data))
			if name := strings.Join(path, "."); lines[name] == 0 {
				lines[name] = line
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return lines
}

// of gives a key inside an inline table the line of that table.
func (l lineIndex) of(name string) int {
	for l[name] == 0 && strings.Contains(name, ".") {
		name = name[:strings.LastIndex(name, ".")]
	}
	return l[name]
}
