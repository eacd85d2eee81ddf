package entrances

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

const mockModelKey = "sk-mock-Zq81mXw0Lk29vBn47Ty65RdE3"

// A mockModel is a loopback chat-completions server that refuses what OpenAI's would.
type mockModel struct {
	baseURL string

	mu     sync.Mutex
	policy func(modelTurn) modelMove
	turns  []modelTurn
}

// A modelTurn is what one request showed the model.
type modelTurn struct {
	// number counts requests from 1.
	number int
	// news is the text since the model last spoke, and all is the whole conversation's.
	news, all string
	images    int
}

// A modelMove is a tool call or, with a status, an HTTP failure.
type modelMove struct {
	thought, tool, arguments string
	status                   int
	retryAfter               string
	// body, if set, is sent as it is, under the status 200.
	body string
}

func modelCalls(tool string, arguments Obj) modelMove {
	return modelMove{tool: tool, arguments: string(Must(json.Marshal(arguments)))}
}

func modelAnswers(answer string) modelMove { return modelCalls("finish", Obj{"answer": answer}) }

// ref finds a control, such as `button "Send"`, in the newest snapshot.
func (turn modelTurn) ref(control string) string {
	found := regexp.MustCompile(regexp.QuoteMeta(control)+` \[(\w+)\]`).FindAllStringSubmatch(turn.news, -1)
	if found == nil {
		return ""
	}
	return found[len(found)-1][1]
}

func newMockModel(t testing.TB, policy func(modelTurn) modelMove) *mockModel {
	m, mux := &mockModel{policy: policy}, http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		// Providers repeat a key in their errors, so this one does in all of them.
		refuse := func(status int, cause any) {
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(Obj{"error": Obj{"type": "invalid_request_error", "message": fmt.Sprint(cause, "; you sent ", r.Header.Get("Authorization"))}})
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		if r.Header.Get("Authorization") != "Bearer "+mockModelKey {
			refuse(http.StatusUnauthorized, "Incorrect API key provided")
			return
		}
		turn, err := readChatRequest(body)
		if err != nil {
			t.Errorf("a provider would refuse this request: %v", err)
			refuse(http.StatusBadRequest, err)
			return
		}
		m.mu.Lock()
		turn.number = len(m.turns) + 1
		m.turns = append(m.turns, turn)
		m.mu.Unlock()
		move := m.policy(turn)
		if move.body != "" {
			w.Header().Set("Retry-After-Ms", "1")
			_, _ = io.WriteString(w, move.body)
			return
		}
		if move.status != 0 {
			if move.retryAfter != "" {
				w.Header().Set("Retry-After", move.retryAfter)
			}
			refuse(move.status, http.StatusText(move.status))
			return
		}
		call := Obj{"id": fmt.Sprint("call_", turn.number), "type": "function", "function": Obj{"name": move.tool, "arguments": move.arguments}}
		_ = json.NewEncoder(w).Encode(Obj{
			"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "mock",
			"choices": []Obj{{"index": 0, "finish_reason": "tool_calls", "message": Obj{"role": "assistant", "content": move.thought, "tool_calls": []Obj{call}}}},
			"usage":   Obj{"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
		})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m.baseURL = server.URL + "/v1"
	return m
}

func (m *mockModel) seen() []modelTurn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.turns)
}

type chatFunction struct {
	ID, Type string
	Function struct {
		Name       string
		Arguments  *string
		Parameters map[string]any
	}
}

type chatMessage struct {
	Role       string
	Content    json.RawMessage
	ToolCalls  []chatFunction `json:"tool_calls"`
	ToolCallID string         `json:"tool_call_id"`
}

var chatToolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func readChatRequest(body []byte) (turn modelTurn, err error) {
	var request struct {
		Model    string
		Messages []chatMessage
		Tools    []chatFunction
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return turn, err
	}
	if request.Model == "" || len(request.Messages) == 0 || len(request.Tools) == 0 || len(request.Tools) > 128 {
		return turn, errors.New("a model, messages and 1 to 128 tools are required")
	}
	for _, tool := range request.Tools {
		schema := tool.Function.Parameters
		if tool.Type != "function" || !chatToolName.MatchString(tool.Function.Name) || schema["type"] != "object" || schema["properties"] == nil ||
			slices.ContainsFunc([]string{"oneOf", "anyOf", "allOf", "enum", "not"}, func(word string) bool { return schema[word] != nil }) {
			return turn, fmt.Errorf("invalid schema for function %q", tool.Function.Name)
		}
	}
	var unanswered []string
	for i, message := range request.Messages {
		switch {
		case !slices.Contains([]string{"system", "developer", "user", "assistant", "tool"}, message.Role):
			return turn, fmt.Errorf("messages[%d] has the role %q", i, message.Role)
		case message.Role == "tool" && !slices.Contains(unanswered, message.ToolCallID):
			return turn, fmt.Errorf("messages[%d] answers no tool call", i)
		case message.Role != "tool" && len(unanswered) > 0:
			return turn, fmt.Errorf("messages[%d] comes before the answers to %q", i, unanswered)
		}
		unanswered = slices.DeleteFunc(unanswered, func(id string) bool { return id == message.ToolCallID })
		for _, call := range message.ToolCalls {
			if call.ID == "" || call.Type != "function" || call.Function.Arguments == nil || !chatToolName.MatchString(call.Function.Name) {
				return turn, fmt.Errorf("messages[%d] has an invalid tool call", i)
			}
			unanswered = append(unanswered, call.ID)
		}
		text, images, err := message.read()
		if err != nil {
			return turn, fmt.Errorf("messages[%d]: %w", i, err)
		}
		turn.all, turn.news, turn.images = turn.all+text+"\n", turn.news+text+"\n", turn.images+images
		if message.Role == "assistant" {
			turn.news = ""
		}
	}
	if len(unanswered) > 0 {
		return turn, fmt.Errorf("the tool calls %q have no answer", unanswered)
	}
	return turn, nil
}

func (m chatMessage) read() (text string, images int, err error) {
	if len(m.Content) == 0 || string(m.Content) == "null" {
		if len(m.ToolCalls) == 0 {
			err = errors.New("content is required")
		}
		return "", 0, err
	}
	if json.Unmarshal(m.Content, &text) == nil {
		return text, 0, nil
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(m.Content, &parts); err != nil {
		return "", 0, err
	}
	for _, part := range parts {
		if text += part.Text; part.Type == "text" {
			continue
		}
		kind, encoded, _ := strings.Cut(part.Image.URL, ";base64,")
		image, err := base64.StdEncoding.DecodeString(encoded)
		if part.Type != "image_url" || m.Role != "user" || err != nil || kind != "data:"+http.DetectContentType(image) {
			return "", 0, errors.New("an image must be a valid data URL in a user message")
		}
		images++
	}
	return text, images, nil
}
