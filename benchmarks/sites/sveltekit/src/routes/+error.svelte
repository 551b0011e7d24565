<h1>404</h1>
<a href="/">Home</a>
