export default {
  telemetry: false,
  app: { head: { link: [{ rel: "icon", href: "data:," }] } },
  nitro: { output: { publicDir: "out" }, prerender: { autoSubfolderIndex: false, failOnError: false } },
};
