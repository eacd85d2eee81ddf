package bridge

import (
	"errors"
	"maps"

	"github.com/go-chi/chi/v5"

	"github.com/relayd/relayd/relay/action"
)

func describeTab(tab action.Tab) object {
	described := object{"targetId": tab.TabID, "url": tab.URL, "title": tab.Title, "type": "page", "active": tab.Active}
	if tab.Withheld {
		described["withheld"] = true
	}
	return described
}

func listTabs(x *exchange) error {
	tabs, err := x.tabs()
	described := make([]object, len(tabs))
	for i, tab := range tabs {
		described[i] = describeTab(tab)
	}
	x.answer = object{"running": true, "tabs": described}
	return err
}

func (x *exchange) readURL() (string, error) {
	var body struct {
		commonFields
		URL string `json:"url"`
	}
	if err := x.read(&body, &body.commonFields); err != nil {
		return "", err
	}
	if body.URL == "" {
		return "", missing("url")
	}
	return body.URL, nil
}

func openTab(x *exchange) error {
	url, err := x.readURL()
	if err != nil {
		return err
	}
	return x.open(url)
}

func (x *exchange) open(url string) error {
	var opened action.OpenTabResult
	x.tabID = ""
	err := x.do("open_tab", action.OpenTab{URL: url}, &opened)
	maps.Copy(x.answer, describeTab(opened.OpenedTab))
	return err
}

func focusTab(x *exchange) error {
	var body commonFields
	if err := x.read(&body, &body); err != nil {
		return err
	}
	if x.tabID == "" {
		return missing("targetId")
	}
	return x.do("select_tab", action.SelectTab{Activate: true}, nil)
}

func closeTab(x *exchange) error {
	if err := x.applyCommonFields(commonFields{TargetID: chi.URLParam(x.request, "targetId")}); err != nil {
		return err
	}
	if x.tabID == "" {
		return missing("targetId")
	}
	return x.do("close_tab", nil, nil)
}

func navigate(x *exchange) error {
	url, err := x.readURL()
	if err != nil {
		return err
	}
	if err := x.pinTab(); err != nil {
		if failure, ok := errors.AsType[*action.Error](err); ok && failure.Code == action.CodeNoTab {
			return x.open(url)
		}
		return err
	}
	var loaded action.NavigateResult
	err = x.do("navigate", action.Navigate{URL: url}, &loaded)
	x.answer = object{"url": loaded.URL, "title": loaded.Title, "status": loaded.Status}
	return err
}
