export default {
  title: "Newspaper",
  url: "https://example.com",
  baseUrl: "/",
  trailingSlash: false,
  onBrokenLinks: "ignore",
  headTags: [{ tagName: "link", attributes: { rel: "icon", href: "data:," } }],
  plugins: [["@docusaurus/plugin-content-docs", { routeBasePath: "/" }]],
  themes: ["@docusaurus/theme-classic"],
  themeConfig: { navbar: { title: "Newspaper" } },
};
