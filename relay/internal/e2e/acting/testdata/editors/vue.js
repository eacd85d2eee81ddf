import { createApp } from "vue/dist/vue.esm-bundler.js";

createApp({
  data: () => ({ name: "Prefilled", agreed: false, day: "", sent: "" }),
  template: `<input id="name" v-model="name"><input id="agree" type="checkbox" v-model="agreed">
    <input id="day" type="date" v-model="day"><input id="fixed" :value="'Fixed'" @input="$forceUpdate()">
    <button :disabled="name === 'Prefilled' || !name" @click="sent = ['Sent', name, agreed, day].join(' ')">Submit</button>
    <p>State [{{ name }}]</p><p>{{ sent }}</p>`,
}).mount("#app");
