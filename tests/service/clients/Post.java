import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;

/** Posts each file to a URL with the default client, and prints the body and the status of each reply. */
public class Post {
    public static void main(String[] arguments) throws Exception {
        var client = HttpClient.newHttpClient();
        for (int at = 1; at < arguments.length; at++) {
            var body = HttpRequest.BodyPublishers.ofFile(Path.of(arguments[at]));
            var request = HttpRequest.newBuilder(URI.create(arguments[0])).POST(body).build();
            var reply = client.send(request, HttpResponse.BodyHandlers.ofString());
            System.out.println(reply.body() + "\n" + reply.statusCode());
        }
    }
}
