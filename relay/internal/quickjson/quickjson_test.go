package quickjson_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/internal/quickjson"
)

type message struct {
	Title string
	Data  []byte          `json:"data"`
	Raw   json.RawMessage `json:"raw"`
	Value any             `json:"value"`
	Depth int             `json:"depth"`
	Scale float64         `json:"scale"`
	Nodes []message       `json:"nodes"`
	Inner *message        `json:"inner"`
}

func FuzzUnmarshal(f *testing.F) {
	for _, seed := range []string{
		`{"title":"a\u00e9\n\ud83d\ude00","data":"aGk=","raw":{"a": [1]},"depth":2,"scale":0.5}`,
		`{"TITLE":"half \ud83d of a pair","value":{"a":[1e3,null,true]},"nodes":[],"inner":{"nodes":null}}`,
		"{\"title\":\"\xff\"}", `{"depth":1.5}`, `{"depth":99999999999999999999}`, `{"data":"!"}`, `{"raw":null}`, `{} {}`,
		`{"value":` + strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001) + `}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want message
		err, wantErr := quickjson.Unmarshal(data, &got), json.Unmarshal(data, &want)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and %v, but encoding/json gives %+v and %v", got, err, want, wantErr)
		}
	})
}
