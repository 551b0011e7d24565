export default {
  cleanUrls: true,
  ignoreDeadLinks: true,
  outDir: "out",
  head: [["link", { rel: "icon", href: "data:," }]],
};
